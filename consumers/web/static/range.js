// Turns the chosen period into the bars of a chart.

import { DAY, HOUR, MINUTE, span } from "./format.js";
import { view } from "./view.js";

export const PRESETS = new Map([
  ["5m", { name: "5 min", phrase: "the last 5 minutes", seconds: 5 * MINUTE }],
  ["1h", { name: "1 hour", phrase: "the last hour", seconds: HOUR }],
  ["1d", { name: "1 day", phrase: "the last 24 hours", seconds: DAY }],
  ["7d", { name: "1 week", phrase: "the last 7 days", seconds: 7 * DAY }],
  ["30d", { name: "30 days", phrase: "the last 30 days", seconds: 30 * DAY }],
  ["all", { name: "All", phrase: "all time" }],
]);

const LATEST = 2 ** 37; // the last time that the archive knows
const MOST_BARS = 100;
const FINE_STEPS = [5, 15, 30]; // the archive has them only for the last hour
const STEPS = [
  ...[1, 2, 5, 10, 15, 30].map((n) => n * MINUTE),
  ...[1, 2, 3, 6, 12].map((n) => n * HOUR),
  DAY,
];

let archive = null;
export let now = Date.now() / 1000; // by the process's clock, which dates the posts

export function configure(status) {
  ({ archive, now } = status);
}

/** Rounds down to a whole step of the reader's own time zone. */
export function floorTo(time, step) {
  const zone = new Date(time * 1000).getTimezoneOffset() * MINUTE;
  return Math.max(Math.floor((time - zone) / step) * step + zone, 0);
}

function stepFor(start, end) {
  const steps = start > now - HOUR + MINUTE ? [...FINE_STEPS, ...STEPS] : STEPS;
  const least = (end - start) / MOST_BARS;
  return steps.find((step) => step >= least) ?? Math.ceil(least / (7 * DAY)) * 7 * DAY;
}

/** The period as it stands at time `at`. It is `live` if new posts can still fall into it. */
export function range(at = now) {
  const [from, to] = [Number(view.from), Number(view.to)];
  if (from >= 0 && to > from && to <= LATEST) {
    const step = stepFor(from, to);
    const start = floorTo(from, Math.min(step, MINUTE));
    return { start, end: to, step, live: to > now, phrase: span(from, to) };
  }
  const preset = PRESETS.has(view.last) ? view.last : "1h";
  const { phrase, seconds } = PRESETS.get(preset);
  const first = seconds ? at - seconds : Math.min(archive?.first ?? at, at - 5 * MINUTE);
  // An archive of old posts is shown up to its own end, and not squeezed beside years of nothing.
  const last = !seconds && archive?.last < at - DAY ? archive.last : at;
  const step = stepFor(first, last);
  const start = floorTo(first, Math.min(step, DAY));
  const end = start + (Math.floor((last - start) / step) + 1) * step;
  return { start, end, step, live: true, phrase, preset };
}

/** A period around a spike, with enough before it to show what is usual. */
export function around({ start, end }) {
  const margin = Math.max(2 * (end - start), 15 * MINUTE);
  const round = margin > HOUR ? 15 * MINUTE : 5 * MINUTE;
  return [floorTo(start - margin, round), floorTo(end + margin, round) + round];
}
