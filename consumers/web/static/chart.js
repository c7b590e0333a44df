// One class's bars, as SVG.

import { svg } from "./dom.js";
import { clock } from "./format.js";

const HEIGHT = 76;
const TOP = 10; // room for the marks of spikes
const FLOOR = HEIGHT - 15; // and for the times
const RIGHT = 36; // and for the scale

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

export function bars({ width, values, top, topText, spikes, pointed, start, step }) {
  const end = width - RIGHT;
  const slot = end / values.length;
  const shapes = [
    svg("line", { x1: 0, x2: end, y1: TOP - 0.5, y2: TOP - 0.5, "stroke-dasharray": "2 3" }),
    svg("line", { x1: 0, x2: end, y1: FLOOR + 0.5, y2: FLOOR + 0.5 }),
    svg("text", { x: end + 6, y: TOP + 3 }, topText),
    svg("text", { x: end + 6, y: FLOOR + 3 }, "0"),
  ];
  const tick = { 5: 60, 60: 600 }[step] ?? 4 * 3600;
  const zone = new Date().getTimezoneOffset() * 60;
  for (let time = Math.ceil((start - zone) / tick) * tick + zone; ; time += tick) {
    const x = ((time - start) / step) * slot;
    if (x > end - 14) break;
    if (x > 14)
      shapes.push(svg("text", { x, y: HEIGHT - 2, "text-anchor": "middle" }, clock(time, false)));
  }
  values.forEach((value, bar) => {
    if (!value) return;
    const height = Math.max((value / top) * (FLOOR - TOP), 1);
    const [x, y, spike] = [(bar + 0.5) * slot, FLOOR - height, spikes.includes(bar)];
    const kinds = [
      spike && "spike",
      bar === pointed && "pointed",
      bar === values.length - 1 && "filling",
    ];
    const kind = kinds.filter(Boolean).join(" ");
    shapes.push(
      svg("rect", { x: x - slot * 0.39, y, width: slot * 0.78, height, rx: 1.5, class: kind }),
    );
    if (spike)
      shapes.push(svg("polygon", { points: `${x - 4},${y - 3} ${x + 4},${y - 3} ${x},${y - 10}` }));
  });
  return shapes;
}
