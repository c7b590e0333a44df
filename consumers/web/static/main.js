// Asks the process for news while the page is in view, and hands it to the panels.

import { get } from "./api.js";
import * as feed from "./feed.js";
import { hue } from "./labels.js";
import * as overview from "./overview.js";
import * as period from "./period.js";
import * as quality from "./quality.js";
import * as range from "./range.js";
import * as review from "./review.js";
import * as trends from "./trends.js";
import * as trial from "./trial.js";
import { onChange } from "./view.js";

// The page rests several times as long as its questions took, so that a large archive or a busy
// labeller is asked less often.
const REST = { shortest: 1000, longest: 5000, factor: 5 }; // ms
const LONG_NAME = 10; // characters; the column of class names is then wider

let status = null;

async function refresh() {
  try {
    status = await get("api/status");
  } catch (error) {
    overview.showDisconnected(error.message);
    return;
  }
  status.model?.labels.forEach(hue); // in one order, so that a class keeps its colour at a reload
  const hasLongNames = status.model?.labels.some((label) => label.length > LONG_NAME);
  document.body.classList.toggle("long-names", Boolean(hasLongNames));
  range.configure(status);
  overview.show(status);
  quality.show(status);
  review.configure(status);
  trial.configure(status);
  if (!status.archive) return;
  trends.configure(status);
  period.show(status);
  await trends.refresh();
  feed.configure(status, trends.labels());
  await Promise.all([feed.refresh(), review.refresh()]);
}

async function loop() {
  const began = performance.now();
  try {
    if (!document.hidden) await refresh();
  } finally {
    const rest = (performance.now() - began) * REST.factor;
    setTimeout(loop, Math.min(Math.max(rest, REST.shortest), REST.longest));
  }
}

onChange(async () => {
  if (!status?.archive) return;
  period.draw();
  await trends.refresh(); // first, as the feed may need one of its spikes
  await feed.restart();
});
loop();
