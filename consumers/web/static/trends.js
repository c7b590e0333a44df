// Each class's volume or share over time, with its spikes and rising words.

import { get, latestOnly } from "./api.js";
import { barAt, bars, roundUp } from "./chart.js";
import { byId, html, render, say, svg } from "./dom.js";
import * as feed from "./feed.js";
import { clock, compact, count, duration, percent, plural } from "./format.js";
import { chip, hue } from "./labels.js";

const FEW = 6; // classes shown until all are asked for
const SLIGHT = 0.02; // a smaller share of posts without a label gets a note, and no chart

export let latest = null;

let rows = new Map(); // by label; kept between refreshes, so that their buttons keep the focus
let pointed = null; // the bar under the pointer
let expanded = false;

const chosen = (name) => document.querySelector(`input[name=${name}]:checked`).value;
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

export const refresh = latestOnly(
  () => get("page/trends", { window: chosen("window") }),
  (report) => {
    latest = report;
    draw();
  },
);

function draw() {
  if (!latest) return;
  const unlabelled = latest.classes.find(({ label }) => label === null);
  const slight =
    unlabelled && !unlabelled.spikes.length && sum(unlabelled.counts) < SLIGHT * sum(latest.totals);
  const all = latest.classes
    .filter((each) => !(slight && each === unlabelled))
    .sort(
      (a, b) =>
        Boolean(b.spikes.length) - Boolean(a.spikes.length) || sum(b.counts) - sum(a.counts),
    );
  // Chosen by size, but listed by name: rows must not swap places under the reader.
  const classes = all
    .slice(0, expanded ? all.length : FEW)
    .sort((a, b) => (a.label === null) - (b.label === null) || (a.label < b.label ? -1 : 1));
  rows = new Map(classes.map(({ label }) => [label, rows.get(label) ?? newRow(label)]));
  render(byId("trend-rows"), [...rows.keys()], () => [...rows.values()].map((row) => row.node));
  const top = roundUp(Math.max(...classes.flatMap((each) => each.counts), 1));
  for (const each of classes) fillRow(rows.get(each.label), each, top);

  byId("trends-empty").hidden = all.length > 0;
  byId("trends-footer").hidden = all.length === 0;
  const measure = chosen("measure") === "share" ? "Share of the posts" : "Posts";
  const aside = slight ? ` ${plural(sum(unlabelled.counts), "post")} got no label.` : "";
  say(byId("trends-note"), `${measure} in each ${duration(latest.step)}. ▲ marks a spike.${aside}`);
  byId("trends-more").hidden = all.length <= FEW;
  say(byId("trends-more"), expanded ? "Show fewer" : `Show all ${all.length}`);
}

function newRow(label) {
  const point = (bar) => {
    if (bar === pointed) return;
    pointed = bar;
    draw();
  };
  const chart = svg("svg", {
    role: "img",
    onpointermove: (event) => {
      const { left, width } = chart.getBoundingClientRect();
      point(barAt(event.clientX - left, width, latest.totals.length));
    },
    onpointerleave: () => point(null),
  });
  const [figure, note] = [html("p", { class: "figure" }), html("p", { class: "note" })];
  const [risers, spike] = [
    html("span", { class: "risers" }),
    html("span", { class: "spike-note" }),
  ];
  const node = html(
    "div",
    { class: "trend", ...hue(label) },
    html("div", { class: "summary" }, chip(label), figure, note),
    chart,
    html("div", { class: "signals" }, risers, spike),
  );
  return { node, chart, figure, note, risers, spike };
}

function fillRow(row, { label, counts, spikes, rising }, top) {
  const { start, step, totals } = latest;
  const when = (bar) => clock(start + bar * step, step < 60);
  const [posts, all] =
    pointed === null ? [sum(counts), sum(totals)] : [counts[pointed], totals[pointed]];
  say(row.figure, all ? percent(posts / all) : "–");
  say(row.note, plural(posts, "post") + (pointed === null ? "" : ` at ${when(pointed)}`));

  const share = chosen("measure") === "share";
  const picture = {
    width: row.chart.getBoundingClientRect().width,
    values: share ? counts.map((n, bar) => n / (totals[bar] || 1)) : counts,
    top: share ? 1 : top,
    topText: share ? "100%" : compact(top),
    spikes: spikes.map((spike) => spike.bar),
    pointed,
    start,
    step,
  };
  render(row.chart, picture, () => bars(picture));
  const summary = `${plural(sum(counts), "post")}, ${plural(spikes.length, "spike")}`;
  row.chart.setAttribute("aria-label", `${label ?? "No label"} over time: ${summary}`);

  const spike = spikes.find(({ bar }) => bar === pointed) ?? spikes.at(-1);
  say(row.spike, spike ? `▲ Spike at ${when(spike.bar)}: ${describe(spike)}` : "");
  render(row.risers, rising, () => [
    rising.length ? "Rising" : "No rising words",
    rising.map((word) =>
      html("button", { type: "button", onclick: () => feed.filter(label, word) }, word),
    ),
  ]);
}

const describe = ({ kind, value, usual }) =>
  kind === "share"
    ? `${percent(value)} of posts, usually ${percent(usual)}`
    : `${plural(value, "post")}, usually ${count(usual)}`;

byId("trends").addEventListener("change", ({ target }) =>
  target.name === "window" ? refresh() : draw(),
);
byId("trends-more").addEventListener("click", () => {
  expanded = !expanded;
  draw();
});
window.addEventListener("resize", draw);
