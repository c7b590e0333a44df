// The line that says what became of the last label. It never claims more than is known.

import { byId } from "./dom.js";

const line = byId("review-message");

let recheck = null;

/** `tone` is "failed", "unsure" or none. `onceReachable` is called until the line changes again. */
export function tell(parts, tone = "", onceReachable = null) {
  line.replaceChildren(...parts.filter(Boolean));
  line.className = `message ${tone}`;
  recheck = onceReachable;
}

export const reachable = () => recheck?.();

export const isAwaiting = (check) => recheck === check;
