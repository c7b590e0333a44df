// One class's bars, as SVG.

import { svg } from "./dom.js";
import { DAY, HOUR, MINUTE, clock, date, day, isThisYear, midnight } from "./format.js";
import { floorTo } from "./range.js";

const HEIGHT = 84;
const TOP = 16; // room for the names of spikes
const FLOOR = HEIGHT - 16; // and for the times
const RIGHT = 36; // and for the scale
const TICK_WIDTH = 76; // pixels, at least
const LETTER_WIDTH = 7; // pixels, about; twice that in scripts such as Chinese
const TICKS = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720].map((minutes) => minutes * MINUTE);

/** The bar under a pointer that is `x` pixels into the chart, or null. */
export function barAt(x, width, bars) {
  const bar = Math.floor((x / (width - RIGHT)) * bars);
  return bar >= 0 && bar < bars ? bar : null;
}

/** The first of 1, 2, 3, ... 10, 15, 20, 30, ... that `value` does not exceed. */
export function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return power * [1, 1.5, 2, 3, 4, 5, 6, 8, 10].find((factor) => factor * power >= value);
}

/** `spikes` and `selected` give bars as `first` and `last`; `unknown` has a flag for each bar. */
export function bars({ width, values, top, topText, unknown, spikes, selected, ...time }) {
  const right = Math.max(width - RIGHT, 1);
  const slot = right / values.length;
  const band = ({ first, last }, kind) => {
    const place = { x: first * slot, width: (last + 1 - first) * slot };
    return svg("rect", { ...place, y: TOP, height: FLOOR - TOP, class: kind });
  };
  const bar = (value, index) => {
    const height = Math.max((value / top) * (FLOOR - TOP), 1);
    const inSpike = spikes.some(({ first, last }) => first <= index && index <= last);
    const kind = inSpike ? "bar spike" : index === time.filling ? "bar filling" : "bar";
    const place = { x: (index + 0.11) * slot, y: FLOOR - height, width: slot * 0.78, height };
    return value > 0 && svg("rect", { ...place, rx: 1.5, class: kind });
  };
  return [
    runs(unknown).map((run) => band(run, "unknown")),
    spikes.map((spike) => band(spike, spike.open ? "band open" : "band")),
    selected && band(selected, "selected"),
    svg("line", { x1: 0, x2: right, y1: TOP - 0.5, y2: TOP - 0.5, "stroke-dasharray": "2 3" }),
    svg("line", { x1: 0, x2: right, y1: FLOOR + 0.5, y2: FLOOR + 0.5 }),
    svg("text", { x: right + 6, y: TOP + 3 }, topText),
    svg("text", { x: right + 6, y: FLOOR + 3 }, "0"),
    axis(time.start, time.start + values.length * time.step, right),
    values.map(bar),
    spikeNames(spikes, slot, right),
  ];
}

/** The stretches of consecutive flags that are set. */
function runs(flags) {
  const found = [];
  flags.forEach((flag, index) => {
    if (flag && flags[index - 1]) found.at(-1).last = index;
    else if (flag) found.push({ first: index, last: index });
  });
  return found;
}

function axis(start, end, width) {
  const least = ((end - start) * TICK_WIDTH) / width;
  const tick = TICKS.find((seconds) => seconds >= least);
  const days = Math.ceil(least / DAY);
  const next = (time) => (tick ? floorTo(time + tick * 1.5, tick) : midnight(time, days));
  const withWeekdays = days <= 3 && isThisYear(start); // there is no room for both
  const shapes = [];
  for (let time = tick ? floorTo(start, tick) : midnight(start); time < end;) {
    const x = ((time - start) / (end - start)) * width;
    const text = time !== midnight(time) ? clock(time, false) : (withWeekdays ? day : date)(time);
    if (x >= 0 && x + text.length * 5 < width + RIGHT / 2)
      shapes.push(
        svg("line", { x1: x, x2: x, y1: FLOOR, y2: FLOOR + 5, class: "tick" }),
        svg("text", { x: x + 3, y: HEIGHT - 3 }, text),
      );
    time = Math.max(next(time), time + Math.min(tick ?? HOUR, HOUR));
  }
  return shapes;
}

const NARROW_SCRIPTS = /^[ -\u052f]*$/; // Latin, Greek and Cyrillic
const roomFor = (word) => word.length * LETTER_WIDTH * (NARROW_SCRIPTS.test(word) ? 1 : 2) + 16;

/** A mark over each spike, with its subject where the next mark leaves room. */
function spikeNames(spikes, slot, width) {
  const middles = spikes.map(({ first, last }) => ((first + last + 1) / 2) * slot);
  return spikes.flatMap(({ word }, index) => {
    const x = middles[index];
    const needed = roomFor(word);
    const fitsAfter = x + needed < (middles[index + 1] ?? width);
    const before = index ? middles[index - 1] + roomFor(spikes[index - 1].word) : 0;
    const fitsBefore = x - needed > before;
    const place = fitsAfter ? { x: x + 8 } : { x: x - 8, "text-anchor": "end" };
    return [
      svg("polygon", { points: `${x - 5},${TOP - 4} ${x + 5},${TOP - 4} ${x},${TOP - 12}` }),
      (fitsAfter || fitsBefore) && svg("text", { ...place, y: TOP - 4, class: "subject" }, word),
    ];
  });
}
