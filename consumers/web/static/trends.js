// Each class's volume or share over the period.

import { get, latestOnly } from "./api.js";
import { roundUp } from "./chart.js";
import { byId, html, render, say } from "./dom.js";
import { MINUTE, duration, plural, span, sum } from "./format.js";
import { now, range } from "./range.js";
import * as spikes from "./spikes.js";
import { fillRow, newRow, spikesOf, unknownBars } from "./trend-row.js";
import { showPreset, showRange, view } from "./view.js";

const FEW = 6; // classes shown until all are asked for
const SLIGHT = 0.02; // a smaller share of posts without a label gets a note, and no chart
const UNLABELLED = "";

let report = null;
let archive = null;
let rows = new Map(); // by label; kept between refreshes, so that a drag survives one
let pointed = null; // the bar under the pointer
let pressed = null; // the bar at which a drag began
let expanded = false;

export const configure = (status) => ({ archive } = status);

export const labels = () => [...(report?.classes.keys() ?? [])];

export const refresh = latestOnly(
  () => {
    const { start, end, step } = range();
    return get("page/trends", { start, end, step });
  },
  (answer) => {
    report = { ...answer, classes: new Map(Object.entries(answer.classes)) };
    spikes.show(report);
    draw();
  },
  (error) => {
    if (!error.ours) return; // the banner says that the process is gone
    [report, rows] = [null, new Map()];
    render(byId("trend-rows"), [], () => []);
    byId("trends-footer").hidden = true;
    byId("trends-empty").hidden = false;
    say(byId("trends-empty"), error.message);
  },
);

const selection = () =>
  pointed === null || pointed >= report.totals.length
    ? null
    : { first: Math.min(pointed, pressed ?? pointed), last: Math.max(pointed, pressed ?? pointed) };

const timesOf = ({ first, last }) => [
  report.start + first * report.step,
  Math.min(report.start + (last + 1) * report.step, report.end),
];

const pointer = {
  point(bar) {
    if (bar === pointed) return;
    pointed = bar;
    if (bar === null) pressed = null;
    draw();
  },
  press(bar) {
    pointed = pressed = bar;
    draw();
  },
  // A click opens a spike, or zooms in. A finger has no hover, so its tap reads a bar instead.
  release(bar, label, byTouch) {
    const selected = pressed !== null && selection();
    pressed = null;
    if (!selected) return;
    const isClick = selected.first === selected.last;
    const spike = spikesOf(label, report).find(({ first, last }) => first <= bar && bar <= last);
    if (isClick && spike) spikes.open(spike.id);
    else if (!(isClick && byTouch)) {
      const [start, end] = timesOf(selected);
      pointed = null;
      showRange(Math.floor(start / MINUTE) * MINUTE, Math.ceil(end / MINUTE) * MINUTE);
    }
  },
};

function draw() {
  if (!report) return;
  const size = (label) => sum(report.classes.get(label) ?? []);
  const hasSpike = (label) => report.spikes.some((spike) => spike.label === label);
  const slight = size(UNLABELLED) < SLIGHT * sum(report.totals) ? size(UNLABELLED) : 0;
  const all = [...report.classes.keys()]
    .filter((label) => !(slight && label === UNLABELLED))
    .sort((a, b) => hasSpike(b) - hasSpike(a) || size(b) - size(a));
  // Chosen by size, but listed by name: rows must not swap places under the reader.
  const labels = all
    .slice(0, expanded ? all.length : FEW)
    .sort((a, b) => (a === UNLABELLED) - (b === UNLABELLED) || (a < b ? -1 : 1));
  rows = new Map(labels.map((label) => [label, rows.get(label) ?? newRow(label, pointer)]));
  render(byId("trend-rows"), labels, () => [...rows.values()].map((row) => row.node));
  const share = byId("measure").querySelector(":checked").value === "share";
  const top = roundUp(Math.max(...labels.flatMap((label) => report.classes.get(label)), 1));
  const selected = selection();
  for (const row of rows.values()) fillRow(row, report, selected, share ? null : top);

  byId("trends-empty").hidden = all.length > 0;
  if (!all.length) drawEmpty();
  byId("trends-footer").hidden = all.length === 0;
  drawLegend(share, slight, selected);
  byId("trends-more").hidden = all.length <= FEW;
  say(byId("trends-more"), expanded ? "Show fewer" : `Show all ${all.length} classes`);
}

function drawLegend(share, unlabelled, selected) {
  const measure = `${share ? "Share of the posts" : "Posts"} in each ${duration(report.step)}.`;
  const text = selected
    ? span(...timesOf(selected))
    : `${measure} Drag to zoom.` +
      (unlabelled ? ` ${plural(unlabelled, "post")} got no label.` : "");
  const unknown = unknownBars(report).includes(true);
  render(byId("trends-note"), [text, unknown], () => [
    html("span", { class: selected ? "pointed" : false }, text),
    unknown && html("span", { class: "unknown-key" }, "Unknown: nobody was watching"),
  ]);
}

function drawEmpty() {
  const unknown = unknownBars(report);
  const watched = report.known.includes(true);
  let text = "No posts in this period.";
  if (report.start > now) text = "This period has not begun.";
  else if (!watched) text = "Unknown: nobody was watching in this period.";
  else if (unknown.includes(true)) {
    const seconds = report.known.filter(Boolean).length * report.step;
    text = `No posts in the ${duration(seconds)} that were watched. The rest is unknown.`;
  }
  const others = archive?.first !== null && view.last !== "all";
  render(byId("trends-empty"), [text, others], () => [
    html("p", {}, text),
    others && html("button", { type: "button", onclick: () => showPreset("all") }, "Show all time"),
  ]);
}

byId("measure").addEventListener("change", draw);
byId("trends-more").addEventListener("click", () => {
  expanded = !expanded;
  draw();
});
window.addEventListener("resize", draw);
