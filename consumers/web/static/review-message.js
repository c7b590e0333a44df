// The line that says what became of the last label. It never claims more than is known.

import { byId, html } from "./dom.js";

const EXCERPT = 28; // characters
const line = byId("review-message");

let message = { parts: [], tone: "", onceReachable: null };
let obstacle = null; // why the process takes no labels

function draw() {
  const isObstacle = obstacle && !message.tone;
  line.replaceChildren(...(isObstacle ? [obstacle] : message.parts.filter(Boolean)));
  line.className = `message ${message.tone}`;
}

/** `tone` is "failed", "unsure" or none. `onceReachable` is called until the line changes again. */
export function tell(parts, tone = "", onceReachable = null) {
  message = { parts, tone, onceReachable };
  draw();
}

export function setObstacle(reason) {
  if (reason === obstacle) return;
  obstacle = reason;
  draw();
}

/** Says which post the line is about, since another may be on show by then. */
export function excerpt({ text }) {
  const start = [...text.trim().slice(0, 200)];
  const cut = start.length > EXCERPT ? `${start.slice(0, EXCERPT).join("")}…` : start.join("");
  return html("span", { class: "note" }, " · ", html("bdi", {}, cut));
}

/** A refusal is about the post on show, and goes with it. */
export function dropFailure() {
  if (message.tone === "failed") tell([]);
}

export const reachable = () => message.onceReachable?.();

export const isAwaiting = (check) => message.onceReachable === check;
