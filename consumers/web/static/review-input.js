// Turns keys and clicks into actions. One gesture gives one label, and never to an unseen post.

import { byId } from "./dom.js";
import { classOfKey } from "./review-classes.js";

const DOUBLE = 350; // ms: the same class again so soon is a double click, tap or key press

const panel = byId("review");
const held = new Set(); // number keys that are down

let last = { label: null, time: 0 };

/** Whether this choice is only the second half of the one before. */
export function isEcho(label, event) {
  if (event.detail > 1 || (label === last.label && event.timeStamp - last.time < DOUBLE))
    return true;
  last = { label, time: event.timeStamp };
  return false;
}

/** By its place too, as some layouts have their digits under Shift. */
const digitOf = ({ key, code }) =>
  Number(/^[1-9]$/.exec(key) ?? /^Digit(\d)$/.exec(code)?.[1] ?? 0);

function scroll(direction) {
  const text = byId("review-text");
  text.scrollBy(0, (direction * text.clientHeight) / 2);
  return text.scrollHeight > text.clientHeight;
}

export function listen({ give, undo, back, forward }) {
  const step = (action) => (event) => {
    last = { label: null, time: 0 };
    if (!event.repeat) action();
  };
  const shortcuts = new Map([
    ["arrowleft", step(back)],
    ["arrowright", step(forward)],
    ["u", step(undo)],
    ["n", () => byId("review-new").focus()],
    ["arrowup", () => scroll(-1)],
    ["arrowdown", () => scroll(1)],
  ]);

  function press(event) {
    const [digit, key] = [digitOf(event), event.key.toLowerCase()];
    if (event.ctrlKey || event.metaKey) return key === "z" && !event.shiftKey && step(undo)(event);
    if (!digit) return shortcuts.has(key) && shortcuts.get(key)(event);
    const label = classOfKey(digit);
    const slipped = held.size > 0; // one finger came down on two keys
    held.add(event.code);
    if (label !== undefined && !event.repeat && !slipped && !isEcho(label, event)) give(label);
  }

  document.addEventListener("keydown", (event) => {
    const { target } = event;
    if (event.key === "Escape" && panel.contains(target)) panel.focus();
    // A held Enter would click the focused button again and again.
    if (event.repeat && target.matches("#review button")) event.preventDefault();
    if (event.altKey || target.matches("input:not([type=radio]), textarea, select")) return;
    // Beside other panels, only this one takes keys, so that a stray press cannot teach the model.
    if (panel.contains(target) || document.body.classList.contains("pile")) {
      if (press(event) !== false) event.preventDefault();
    } else if (event.key.toLowerCase() === "r" && !event.ctrlKey && !event.metaKey) panel.focus();
  });
  document.addEventListener("keyup", (event) => held.delete(event.code));
  window.addEventListener("blur", () => held.clear());
  byId("review-back").addEventListener("click", step(back));
  byId("review-skip").addEventListener("click", step(forward));
  byId("review-undo").addEventListener("click", (event) => event.detail > 1 || step(undo)(event));
  byId("review-other").addEventListener("submit", (event) => {
    event.preventDefault();
    give(byId("review-new").value);
  });
}
