// The newest posts, filtered by class or word.

import { get, latestOnly } from "./api.js";
import { byId, html, render, say } from "./dom.js";
import { clock, percent } from "./format.js";
import { REASONS, chip, highlighted } from "./labels.js";
import * as review from "./review.js";

const [list, classes, word, pause] = ["posts", "feed-label", "feed-word", "feed-pause"].map(byId);

let paused = false;
let pointing = false;
let sampled = false;
let items = new Map(); // so that a refresh builds only the new posts

// An option's value is "all", or "=" and a label; "=" alone stands for the posts without one.
const load = latestOnly(
  () =>
    get("page/feed", {
      word: word.value,
      ...(classes.value.startsWith("=") && { label: classes.value.slice(1) }),
    }),
  show,
);

/** The list holds still while somebody reads further down, or reaches for a button in it. */
const held = () =>
  list.childElementCount > 0 &&
  (pointing || list.scrollTop > 0 || list.querySelector(":focus-visible"));

export async function refresh() {
  if (!paused && !held()) await load();
  showNote();
}

export function configure(status, trends) {
  sampled = trends?.sampled;
  const labels = [
    ...new Set([...Object.keys(status.model?.classes ?? {}), ...Object.keys(status.labelled)]),
  ].sort();
  render(classes, labels, () => {
    const option = (value, text) =>
      html("option", { value, selected: value === classes.value }, text);
    return [
      option("all", "All classes"),
      labels.map((label) => option(`=${label}`, label)),
      option("=", "No label"),
    ];
  });
}

export function filter(label, text) {
  classes.value = `=${label ?? ""}`;
  word.value = text;
  refilter();
  byId("feed").scrollIntoView({ block: "nearest" });
}

function refilter() {
  list.scrollTop = 0;
  load();
}

function show(posts) {
  const keyed = posts.map((post) => [`${post.number} ${post.time}`, post]);
  items = new Map(
    keyed.map(([key, post]) => [key, { post, node: items.get(key)?.node ?? item(post) }]),
  );
  render(list, [...items.keys()], () => [...items.values()].map(({ node }) => node));
  items.forEach(showRemark);
  byId("feed-empty").hidden = posts.length > 0;
  const filtered = word.value.trim() || classes.value.startsWith("=");
  say(byId("feed-empty"), filtered ? "No recent post matches this filter." : "Waiting for posts.");
}

function item(post) {
  const sureness =
    post.label !== null &&
    html("span", { class: "note", title: "Confidence" }, percent(post.confidence));
  return html(
    "li",
    {},
    html("div", { class: "guess" }, chip(post.label), sureness),
    html("p", { class: "text", dir: "auto" }, highlighted(post)),
    html(
      "div",
      { class: "after" },
      html("time", { class: "note" }, clock(post.time)),
      html(
        "button",
        { class: "link", type: "button", onclick: () => review.open(post) },
        post.label === null ? "Label" : "Relabel",
      ),
    ),
    html("p", { class: "note remark" }),
  );
}

function showRemark({ post: { given, reason }, node }) {
  render(node.querySelector(".remark"), [given, reason], () =>
    given === null
      ? reason && `No label, as ${REASONS[reason]}.`
      : ["✓ Labelled here as ", chip(given)],
  );
}

function showNote() {
  const scope = sampled ? "A random sample of the posts" : "Every post";
  say(
    byId("feed-note"),
    paused ? "Paused" : held() ? "Held while you read" : `${scope}, newest first`,
  );
}

classes.addEventListener("change", refilter);
word.addEventListener("input", refilter);
list.addEventListener("pointerenter", (event) => (pointing = event.pointerType === "mouse"));
list.addEventListener("pointerleave", () => (pointing = false));
pause.addEventListener("click", () => {
  paused = !paused;
  say(pause, paused ? "Resume" : "Pause");
  if (!paused) refilter();
  showNote();
});
document.addEventListener("labelled", ({ detail: { id, text, given } }) => {
  for (const each of items.values()) {
    if (each.post.id !== id || each.post.text !== text) continue;
    each.post.given = given;
    showRemark(each);
  }
});
