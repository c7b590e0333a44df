// The top of the page: whose traffic this is, the process's state, and the figures at a glance.

import { byId, html, render, say } from "./dom.js";
import { bytes, clock, count, duration, percent, plural } from "./format.js";

let lastHeard = null;

export function show(status, trends) {
  lastHeard = Date.now() / 1000;
  document.body.classList.remove("disconnected");
  document.body.classList.toggle("trainer", !status.streams.posts);
  say(byId("scope"), scope(status, trends));
  if (!status.healthy) setState("bad", "✕ Stuck");
  else if (!status.ready) setState("warn", "▲ Not ready");
  else setState("good", "● Live");
  const causes = new Set(Object.values(status.streams).map((stream) => stream.outage));
  setBanner(
    [...status.problems, ...[...causes].filter(Boolean).map((c) => `Cause: ${c}.`)].join(" "),
  );
  const figures = tiles(status, trends);
  render(byId("tiles"), figures, () => figures.map(tile));
}

export function showDisconnected(cause) {
  document.body.classList.add("disconnected");
  setState("bad", "✕ Disconnected");
  const since = lastHeard ? ` What you see is from ${clock(lastHeard)}.` : "";
  setBanner(`${cause}${since} The page keeps trying.`);
}

function setState(tone, text) {
  byId("state").dataset.tone = tone;
  say(byId("state"), text);
}

function setBanner(text) {
  byId("banner").hidden = !text;
  say(byId("banner"), text);
}

function scope({ process, streams: { posts, training } }, trends) {
  if (process.replay) return `Demo: replaying ${process.replay}`;
  const who = `${process.host} (process ${process.pid})`;
  if (!posts) {
    const source = training ? `, learning from ${training.source}` : "";
    return `The trainer on ${who}${source}. Posts show on a labeller's page.`;
  }
  if (posts.lag_unit !== "messages") return `Posts from ${posts.source}, labelled on ${who}`;
  const partitions = trends?.partitions ?? [];
  const which = partitions.length
    ? `partition${partitions.length > 1 ? "s" : ""} ${partitions.join(", ")}`
    : "its share";
  return `Only the labeller on ${who}: ${which} of ${posts.source}. Each labeller has its own page.`;
}

const sum = (counts) => Object.values(counts).reduce((a, b) => a + b, 0);

function waiting({ lag, lag_unit: unit }) {
  if (lag === null) return "–";
  return unit === "bytes" ? bytes(lag) : plural(lag, "message");
}

/** Each is a title, a figure, a note and perhaps a warning. */
function tiles(status, trends) {
  const { model, recent, snapshot } = status;
  const { posts, training } = status.streams;
  const stream = posts ?? training;
  const rejected = sum(Object.values(status.streams).map((each) => sum(each.rejected)));
  const refused = rejected ? `${plural(rejected, "message")} rejected` : "";
  const rate = trends?.rate ?? 0;
  const { learned, corrected } = status.training_events;
  return [
    posts
      ? [
          "Posts a second",
          rate < 10 ? rate.toFixed(1) : count(rate),
          `${count(sum(status.labelled) + sum(status.abstained))} since the start`,
          refused,
        ]
      : ["Learned since the start", count(learned), `and ${count(corrected)} corrected`, refused],
    [
      "Recent accuracy",
      recent ? percent(recent.accuracy) : "–",
      recent ? `majority baseline ${percent(recent.majority_baseline)}` : "nothing scored yet",
    ],
    [
      "Lag",
      stream ? waiting(stream) : "–",
      posts && training
        ? `training: ${waiting(training)}`
        : `unread ${posts ? "posts" : "training events"}`,
    ],
    [
      "Snapshot age",
      snapshot.age_seconds === null ? "–" : duration(snapshot.age_seconds),
      snapshot.age_seconds === null ? "none yet" : `generation ${parseInt(model?.name ?? 0, 10)}`,
      snapshot.failures ? `${plural(snapshot.failures, "snapshot")} failed` : "",
    ],
    [
      "Model",
      model ? plural(sum(model.classes), "example") : "–",
      model ? plural(model.features, "feature") : "not loaded yet",
    ],
  ];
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
