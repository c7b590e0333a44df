// Labels one post at a time: the least certain, or one picked elsewhere on the page.

import { get, latestOnly, post as send } from "./api.js";
import { byId, html, render, say } from "./dom.js";
import { percent } from "./format.js";
import { chip, highlighted, hue } from "./labels.js";

const REMEMBERED = 200; // posts that Back can return to
const panel = byId("review");

let queue = [];
let current = null; // new posts never replace it while the pointer or the focus is here
let picked = false; // it was asked for, and did not come from the queue
let history = [];
let classes = [];
let obstacle = null; // why the process takes no labels
let labelling = true;
let sending = false;

export function configure(status) {
  // A class keeps its number key while the page is open.
  const known = Object.keys(status.model?.classes ?? {});
  classes = [...new Set([...classes.filter((label) => known.includes(label)), ...known])];
  labelling = Boolean(status.streams.posts);
  if (obstacle !== status.labels.reason) {
    obstacle = status.labels.reason;
    tell([obstacle]);
  }
  draw();
}

export const refresh = latestOnly(
  () => get("page/review"),
  (posts) => {
    queue = posts;
    if (!current || !(picked || panel.matches(":hover, :focus-within"))) current = next();
    draw();
  },
);

export function open(post) {
  [current, picked] = [post, true];
  tell([obstacle]);
  draw();
  panel.focus();
}

const next = () => queue.find((post) => !history.some((seen) => seen.text === post.text)) ?? null;

function advance() {
  if (!current) return;
  history = [...history, current].slice(-REMEMBERED);
  [current, picked] = [next(), false];
  draw();
  panel.focus({ preventScroll: true }); // the button that had it is gone
}

function back() {
  if (history.length && !sending) open(history.pop());
}

function skip() {
  if (!sending) advance();
}

async function give(label) {
  if (!current || sending || obstacle) return;
  const post = current;
  [sending, picked] = [true, true];
  try {
    post.given = (await send("api/labels", { id: post.id, text: post.text, label })).label;
    document.dispatchEvent(new CustomEvent("labelled", { detail: post }));
    tell(["✓ Sent to the training stream as ", chip(post.given)]);
    byId("review-new").value = "";
    if (current === post) advance();
  } catch (error) {
    tell([`✕ Not saved. ${error.message}`], true);
  } finally {
    sending = false;
  }
}

function tell(parts, failed = false) {
  byId("review-message").replaceChildren(...parts.filter(Boolean));
  byId("review-message").classList.toggle("failed", failed);
}

function draw() {
  byId("review-empty").hidden = Boolean(current);
  byId("review-post").hidden = !current;
  say(
    byId("review-empty"),
    labelling
      ? "Nothing to review. The least certain posts come here first."
      : "A trainer sees no posts. Try a text below, and label it here.",
  );
  say(byId("review-kind"), current && !picked ? "Least certain first" : "");
  byId("review-back").disabled = !history.length;
  byId("review-skip").disabled = !current;
  for (const control of byId("review-other").elements) control.disabled = Boolean(obstacle);
  drawKeys();
  if (!current) return;
  render(byId("review-text"), current.parts, () => highlighted(current));
  render(byId("review-choices"), [classes, current.probabilities, current.given, obstacle], () =>
    classes.map(choice),
  );
}

function choice(label, index) {
  const odds = new Map(Object.entries(current.probabilities));
  const note =
    label === current.given
      ? "✓ your label"
      : odds.has(label) && `${percent(odds.get(label))} likely`;
  return html(
    "button",
    {
      type: "button",
      title: label,
      disabled: Boolean(obstacle),
      onclick: () => give(label),
      ...hue(label),
    },
    html("bdi", {}, label),
    index < 9 && html("kbd", {}, `${index + 1}`),
    html("span", { class: "note" }, note),
  );
}

function drawKeys() {
  const active = panel.matches(":focus-within");
  const key = (name) => html("kbd", {}, name);
  render(byId("review-keys"), active, () =>
    active
      ? [key("1"), "–", key("9"), " label, ", key("←"), " ", key("→"), " move"]
      : [key("R"), " to review by keyboard"],
  );
}

// Only inside the panel do keys give labels, so that a stray press cannot teach the model.
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const typing = target.matches("input:not([type=radio]), textarea, select");
  if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const label = /^[1-9]$/.test(key) ? classes[key - 1] : undefined;
  if (key.toLowerCase() === "r") panel.focus();
  else if (!panel.contains(target)) return;
  else if (label !== undefined) give(label);
  else if (key === "ArrowRight") skip();
  else if (key === "ArrowLeft") back();
  else return;
  event.preventDefault();
});
panel.addEventListener("focusin", drawKeys);
panel.addEventListener("focusout", drawKeys);
byId("review-back").addEventListener("click", back);
byId("review-skip").addEventListener("click", skip);
byId("review-other").addEventListener("submit", (event) => {
  event.preventDefault();
  give(byId("review-new").value);
});
