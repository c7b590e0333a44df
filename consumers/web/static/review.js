// Labels one post at a time: the queue's next, or one picked elsewhere on the page.

import { post as send } from "./api.js";
import { byId } from "./dom.js";
import { chip } from "./labels.js";
import { keyed, setClasses } from "./review-classes.js";
import { isEcho, listen } from "./review-input.js";
import { dropFailure, excerpt, reachable, setObstacle, tell } from "./review-message.js";
import { change, labelNow } from "./review-sending.js";
import * as trail from "./review-trail.js";
import { draw as drawPanel } from "./review-view.js";

const TAB = Math.random().toString(36).slice(2); // the process gives each tab other posts
const panel = byId("review");
const state = { obstacle: null, hasPosts: true, exhausted: false, skipped: 0 };

let undoable = []; // the posts that were labelled here, once for each label
let stream = "";
let steps = Promise.resolve();
let pending = 0;
let isLabelling = false;

/** Steps run in order, and the post on show changes only in one of them. */
function inTurn(step) {
  pending += 1;
  steps = steps
    .then(step)
    .catch((error) => tell([`✕ ${error.message}`], "failed", () => tell([])))
    .finally(() => {
      pending -= 1;
      draw();
    });
  return steps;
}

function draw() {
  const abilities = { canUndo: undoable.length > 0, canGoBack: trail.canGoBack() };
  const choose = (label, event) => isEcho(label, event) || give(label);
  drawPanel({ ...state, ...abilities, post: trail.current() }, choose);
}

export function configure(status) {
  stream = status.streams.training?.source ?? "";
  if (status.model) setClasses(status.model.labels, stream, status.ready);
  state.hasPosts = Boolean(status.streams.posts) || document.body.classList.contains("pile");
  setObstacle((state.obstacle = status.labels.reason));
  if (status.ready && !pending) reachable();
  if (!pending) draw();
}

/** Fills an empty panel. A post that is on show stays until somebody moves on. */
export function refresh() {
  if (pending || trail.current()) return;
  inTurn(() => fetchNext().catch(() => {})); // the page's banner tells of an outage
}

export function open({ id, text }) {
  inTurn(async () => {
    trail.insert({ ...(await send("page/review/find", { id, text })), picked: true });
    dropFailure();
    draw();
    panel.focus();
  });
}

async function fetchNext(request = {}) {
  const { post, skipped } = await send("page/review/next", { tab: TAB, ...request });
  Object.assign(state, { skipped, exhausted: !post });
  if (post) trail.insert(post);
}

function keepFocus() {
  if (panel.contains(document.activeElement)) panel.focus({ preventScroll: true });
}

function forward() {
  if (isLabelling) return; // that moves on by itself, and this would skip an unseen post
  inTurn(async () => {
    const post = trail.current();
    if (!post) return;
    if (!post.given && !post.picked) await send("page/review/skip", { text: post.text });
    await advance();
  });
}

/** Old posts come again in their order, and after them the queue's next. */
async function advance() {
  dropFailure();
  keepFocus();
  trail.forward();
  state.exhausted = false;
  if (!trail.current()) await fetchNext().catch(() => {}); // `refresh` tries again
}

function back() {
  inTurn(() => {
    dropFailure();
    keepFocus();
    trail.back();
  });
}

function give(label) {
  const post = trail.current();
  if (pending || !post || state.obstacle) return; // it was meant for a post that is not on show
  const [before, known] = [post.given, keyed().map(([name]) => name)];
  const onSaved = (given) => {
    if (given !== before) undoable.push(post);
    if (!known.includes(given)) setClasses([...known, given], stream);
    note(post, given);
    tell(["✓ Saved as ", chip(given), !known.includes(given) && ", a new class", excerpt(post)]);
    byId("review-new").value = "";
  };
  isLabelling = true;
  inTurn(async () => {
    tell(["Sending ", chip(label), " …"]);
    const outcome = await change("api/labels", post, { label, replaces: before }, onSaved);
    if (outcome === "saved") await advance();
    if (outcome === "refused") await takeUpOthersLabel(post);
  }).then(() => (isLabelling = false));
}

function undo() {
  inTurn(async () => {
    const post = undoable.at(-1);
    if (!post) return;
    const taken = post.given;
    const onSaved = (given) => {
      undoable.pop();
      note(post, given);
      tell(["✓ Took back ", chip(taken), ...(given ? [". It is ", chip(given), " again"] : [])]);
    };
    keepFocus();
    trail.goTo(post);
    draw();
    tell(["Sending the undo …"]);
    const outcome = await change("api/labels/undo", post, { label: taken }, onSaved);
    if (outcome === "refused") await takeUpOthersLabel(post);
  });
}

function note(post, given) {
  post.given = given;
  document.dispatchEvent(new CustomEvent("labelled", { detail: post }));
}

async function takeUpOthersLabel(post) {
  const given = await labelNow(post).catch(() => post.given);
  if (given === post.given) return;
  note(post, given);
  undoable = undoable.filter((each) => each !== post);
  byId("review-message").append(" Choose again to change that, or move on.");
}

byId("review-again").addEventListener("click", () =>
  inTurn(async () => {
    keepFocus();
    await fetchNext({ restore_skipped: true });
  }),
);
listen({ give, undo, back, forward });
