// The figures at a glance. Each tile is a title, a figure, a note and perhaps a warning.

import { byId, html, render } from "./dom.js";
import { bytes, count, duration, percent, plural, sum } from "./format.js";

const total = (counts) => sum(Object.values(counts));

export function show(status) {
  const figures = [traffic, accuracy, lag, snapshotAge, modelSize].map((make) => make(status));
  render(byId("tiles"), figures, () => figures.map(tile));
}

function traffic({ archive, streams, labelled, abstained, training_events: events }) {
  const rejected = sum(Object.values(streams).map((stream) => total(stream.rejected)));
  const gaps = streams.posts?.gaps;
  const warning = [
    rejected && `${plural(rejected, "message")} rejected`,
    gaps && plural(gaps, "gap"),
  ]
    .filter(Boolean)
    .join(", ");
  if (!archive) {
    const corrected = `and ${count(events.corrected)} corrected`;
    return ["Learned since the start", count(events.learned), corrected, warning];
  }
  const skipped = total(streams.posts?.skipped ?? {});
  return [
    "In the last minute",
    archive.last_minute === null ? "–" : plural(archive.last_minute, "post"),
    `${count(total(labelled) + total(abstained))} since the start` +
      (skipped ? `, and ${count(skipped)} skipped` : ""),
    warning,
  ];
}

function accuracy({ recent, process }) {
  if (!recent) return ["Recent accuracy", "–", "nothing scored yet"];
  const right = `${count(Math.round(recent.accuracy * recent.examples))} right`;
  const scored = plural(recent.examples, process.replay ? "replayed post" : "training event");
  return ["Recent accuracy", percent(recent.accuracy), `${right} of ${scored}`];
}

function waiting({ lag: size, lag_unit: unit }) {
  if (size === null) return "–";
  if (size === 0) return "none";
  return unit === "bytes" ? bytes(size) : plural(size, "message");
}

function lag({ streams: { posts, training } }) {
  const stream = posts ?? training;
  const unread = `unread ${posts ? "posts" : "training events"}`;
  const note = posts && training ? `training: ${waiting(training)}` : unread;
  return ["Lag", stream ? waiting(stream) : "–", note];
}

const snapshotAge = ({ snapshot: { age_seconds: age, failures }, model }) => [
  "Snapshot age",
  age === null ? "–" : duration(age),
  age === null ? "none yet" : `generation ${parseInt(model?.name ?? 0, 10)}`,
  failures ? `${plural(failures, "snapshot")} failed` : "",
];

function modelSize({ model }) {
  if (!model) return ["Model", "–", "not loaded yet"];
  const weak = total(model.weak_classes);
  const note = (weak ? `and ${count(weak)} weak; ` : "") + plural(model.features, "feature");
  return ["Model", plural(total(model.classes), "example"), note];
}

const tile = ([title, figure, note, warning]) =>
  html(
    "div",
    {},
    html("dt", {}, title),
    html("dd", { class: "figure" }, figure),
    html("dd", { class: "note" }, note),
    warning && html("dd", { class: "note alarm" }, `▲ ${warning}`),
  );
