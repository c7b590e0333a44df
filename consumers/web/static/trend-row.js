// One class's row among the trends: its name, its share, and a chart that takes clicks and drags.

import { barAt, bars } from "./chart.js";
import { html, render, say, svg } from "./dom.js";
import { compact, percent, plural, sum } from "./format.js";
import { chip, hue } from "./labels.js";
import { now } from "./range.js";
import { view } from "./view.js";

const UNCONFIRMED = 15; // seconds; the archive notes a little later that it was watching

/** For each bar, whether it lies in the past and nobody was watching then. */
export const unknownBars = ({ known, start, step }) =>
  known.map((flag, bar) => !flag && start + (bar + 1) * step < now - UNCONFIRMED);

/** `on` has point(bar), press(bar) and release(bar, label, byTouch). */
export function newRow(label, on) {
  const row = { label, bars: 0 };
  const barOf = (event) => {
    const { left, width } = row.chart.getBoundingClientRect();
    return barAt(event.clientX - left, width, row.bars);
  };
  row.chart = svg("svg", {
    role: "img",
    onpointermove: (event) => on.point(barOf(event)),
    onpointerdown: (event) => event.button === 0 && on.press(barOf(event)),
    onpointerup: (event) => on.release(barOf(event), label, event.pointerType === "touch"),
    onpointerleave: (event) => event.pointerType === "touch" || on.point(null),
    onpointercancel: () => on.point(null),
  });
  row.figure = html("p", { class: "figure" });
  row.note = html("p", { class: "note" });
  row.node = html(
    "div",
    { class: "trend", ...hue(label || null) },
    html("div", { class: "summary" }, chip(label || null), row.figure, row.note),
    row.chart,
  );
  return row;
}

/** The class's spikes, each with the `first` and `last` bar that it covers. */
export const spikesOf = (label, { spikes, start, step, totals }) =>
  spikes
    .filter((spike) => spike.label === label)
    .map((spike) => ({
      id: spike.id,
      first: Math.max(Math.floor((spike.start - start) / step), 0),
      last: Math.min(Math.ceil((spike.end - start) / step), totals.length) - 1,
      word: spike.words[0] ?? "",
      open: view.spike === `${spike.id}`,
    }));

/** With `selected` bars, the figures are theirs. A `top` of null draws shares. */
export function fillRow(row, report, selected, top) {
  const { start, step, totals } = report;
  const counts = report.classes.get(row.label);
  const unknown = unknownBars(report);
  const within = (each) => (selected ? each.slice(selected.first, selected.last + 1) : each);
  const [posts, all] = [sum(within(counts)), sum(within(totals))];
  say(row.figure, all ? percent(posts / all) : "–");
  say(row.note, within(unknown).every(Boolean) ? "unknown" : plural(posts, "post"));

  row.bars = totals.length;
  const picture = {
    width: row.chart.getBoundingClientRect().width,
    values: top ? counts : counts.map((n, bar) => n / (totals[bar] || 1)),
    top: top ?? 1,
    topText: top ? compact(top) : "100%",
    spikes: spikesOf(row.label, report),
    filling: Math.floor((now - start) / step),
    unknown,
    selected,
    start,
    step,
  };
  render(row.chart, picture, () => bars(picture));
  const summary = `${plural(sum(counts), "post")}, ${plural(picture.spikes.length, "spike")}`;
  row.chart.setAttribute("aria-label", `${row.label || "No label"} over time: ${summary}`);
}
