// The line that says what became of the last label. It never claims more than is known.

import { byId, html } from "./dom.js";

const EXCERPT = 28; // characters
const line = byId("review-message");

let recheck = null;

/** `tone` is "failed", "unsure" or none. `onceReachable` is called until the line changes again. */
export function tell(parts, tone = "", onceReachable = null) {
  line.replaceChildren(...parts.filter(Boolean));
  line.className = `message ${tone}`;
  recheck = onceReachable;
}

/** Says which post the line is about, since another may be on show by then. */
export function excerpt({ text }) {
  const start = [...text.trim().slice(0, 200)];
  const cut = start.length > EXCERPT ? `${start.slice(0, EXCERPT).join("")}…` : start.join("");
  return html("span", { class: "note" }, " · ", html("bdi", {}, cut));
}

/** A refusal is about the post on show, and goes with it. */
export function dropFailure() {
  if (line.classList.contains("failed")) tell([]);
}

export const reachable = () => recheck?.();

export const isAwaiting = (check) => recheck === check;
