// Asks the process for news while the page is in view, and hands it to the panels.

import { get } from "./api.js";
import * as feed from "./feed.js";
import * as overview from "./overview.js";
import * as quality from "./quality.js";
import * as review from "./review.js";
import * as trends from "./trends.js";
import * as trial from "./trial.js";

const EVERY = 1000; // ms

async function refresh() {
  let status;
  try {
    status = await get("api/status");
  } catch (error) {
    overview.showDisconnected(error.message);
    return;
  }
  quality.show(status);
  review.configure(status);
  trial.configure(status);
  if (status.streams.posts) {
    await trends.refresh();
    feed.configure(status, trends.latest);
    await Promise.all([feed.refresh(), review.refresh()]);
  }
  overview.show(status, trends.latest);
}

async function loop() {
  try {
    if (!document.hidden) await refresh();
  } finally {
    setTimeout(loop, EVERY);
  }
}

loop();
