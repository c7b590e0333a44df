// The posts of the period or of a spike: by class, searched, and page by page.

import { get, latestOnly } from "./api.js";
import { byId, html, render, say } from "./dom.js";
import * as captions from "./feed-captions.js";
import { item, showRemark } from "./post.js";
import { now, range } from "./range.js";
import * as spikes from "./spikes.js";
import { change, showPreset, view } from "./view.js";

const TYPING_PAUSE = 200; // ms
const [list, classes, word, pause] = ["posts", "feed-label", "feed-word", "feed-pause"].map(byId);

let found = null; // the page that is shown, with the `query` that it answers
let items = new Map(); // so that a refresh builds only the new posts
let pages = []; // those beyond the first that led here, each with its `query` and posts `skipped`
let paused = null; // the time, the key of the newest post then, and the pages seen since
let pointing = false;
let labels = [];
let inMemory = false;
let typing = 0;

/** `counted` are the period's classes, which the model may no longer have. */
export function configure({ model, archive }, counted) {
  labels = [...(model?.labels ?? []), ...counted];
  inMemory = !archive.path;
  drawControls();
}

function firstPage() {
  const spike = spikes.opened();
  const { start, end } = spike ?? range(paused?.at);
  const label = spike?.label ?? view.label;
  return { start, end, search: view.search ?? "", ...(label !== undefined && { label }) };
}

async function fetchPage() {
  const query = pages.at(-1)?.query ?? firstPage();
  const [key, stop] = [JSON.stringify(query), paused];
  if (stop?.seen.has(key)) return stop.seen.get(key);
  const upto = await stop?.newest;
  const page = { ...(await get("page/feed", { ...(upto && { upto }), ...query })), query };
  stop?.seen.set(key, page);
  return page;
}

const load = latestOnly(fetchPage, show, (error) => {
  if (!error.ours) return; // the banner says that the process is gone
  show({ posts: [], total: 0, next: null, query: {} });
  say(byId("feed-count"), "");
  say(byId("feed-empty"), error.message);
});

/** The list holds still while somebody reads further down, or reaches for a button in it. */
const held = () =>
  list.childElementCount > 0 &&
  (pointing || list.scrollTop > 0 || list.querySelector(":focus-visible, [aria-expanded=true]"));

export async function refresh() {
  if (!(paused || pages.length || held())) await load();
  drawNote();
}

/** The view has changed. */
export async function restart() {
  pages = [];
  if (!typing) word.value = view.search ?? "";
  drawControls();
  await load();
  list.scrollTop = 0;
}

async function turn(older) {
  if (older) {
    // Pinned to the first page's newest post, so that new ones do not shift the numbers.
    const query = { upto: found.posts[0].key, ...found.query, before: found.next };
    if (query.before === pages.at(-1)?.query.before) return; // that page is on its way
    pages.push({ query, skipped: (pages.at(-1)?.skipped ?? 0) + found.posts.length });
  } else pages.pop();
  await load();
  list.scrollTop = 0;
  byId("feed").scrollIntoView({ block: "nearest" });
}

function togglePause() {
  if (paused) paused = null;
  else {
    paused = { at: now, seen: new Map() };
    const newest = get("page/feed").then(({ posts }) => posts[0]?.key ?? "0");
    paused.newest = newest.catch(() => null);
    if (found) paused.seen.set(JSON.stringify(pages.at(-1)?.query ?? firstPage()), found);
  }
  say(pause, paused ? "Resume" : "Pause");
  load();
}

function show(page) {
  found = page;
  const keyOf = ({ key, time, label, text }) => `${key} ${time} ${label} ${text.length}`;
  items = new Map(
    page.posts.map((post) => {
      const known = items.get(keyOf(post));
      if (known && !paused) known.post.given = post.given;
      return [keyOf(post), known ?? { post, node: item(post) }];
    }),
  );
  render(list, [...items.keys()], () => [...items.values()].map(({ node }) => node));
  for (const { node, post } of items.values()) showRemark(node, post);
  captions.drawSpike();
  captions.drawCount(page, pages.at(-1)?.skipped ?? 0);
  captions.drawEmpty(page);
  drawNote();
}

function drawControls() {
  // An option's value is "all", or "=" and a label; "=" alone stands for the posts without one.
  const label = spikes.opened()?.label ?? view.label;
  const names = [...new Set([...labels, label].filter(Boolean))].sort();
  const option = (value, text) => html("option", { value }, text);
  render(classes, names, () => [
    option("all", "All classes"),
    names.map((name) => option(`=${name}`, name)),
    option("=", "No label"),
  ]);
  const value = label === undefined ? "all" : `=${label}`;
  if (classes.value !== value) classes.value = value;
}

function drawNote() {
  const reading = held() && !pages.length && range().live;
  if (found)
    captions.drawNote(found, inMemory, paused ? "Paused" : reading && "Held while you read");
}

word.value = view.search ?? "";
classes.addEventListener("change", () =>
  change({ label: classes.value === "all" ? null : classes.value.slice(1), spike: null }),
);
word.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(() => {
    typing = 0;
    change({ search: word.value || null }, { replace: Boolean(view.search) });
  }, TYPING_PAUSE);
});
list.addEventListener("pointerenter", (event) => (pointing = event.pointerType === "mouse"));
list.addEventListener("pointerleave", () => (pointing = false));
pause.addEventListener("click", togglePause);
byId("feed-wider").addEventListener("click", () => showPreset("all"));
byId("feed-newer").addEventListener("click", () => turn(false));
byId("feed-older").addEventListener("click", () => turn(true));
document.addEventListener("labelled", ({ detail: { id, text, given } }) => {
  const seen = [...(paused?.seen.values() ?? [])].flatMap((page) => page.posts);
  for (const post of [...seen, ...[...items.values()].map((each) => each.post)])
    if (post.id === id && post.text === text) post.given = given;
  for (const { node, post } of items.values()) showRemark(node, post);
});
