// Labels one post at a time: the queue's next, or one picked elsewhere on the page.

import { get, post as send } from "./api.js";
import { byId } from "./dom.js";
import { chip } from "./labels.js";
import { keyed, setClasses } from "./review-classes.js";
import { isEcho, listen } from "./review-input.js";
import { dropFailure, excerpt, isAwaiting, reachable, tell } from "./review-message.js";
import * as trail from "./review-trail.js";
import { draw as drawPanel } from "./review-view.js";

const TAB = Math.random().toString(36).slice(2); // the process gives each tab other posts
const panel = byId("review");
const undoable = []; // the posts that were labelled here, once for each label
const state = { obstacle: null, hasPosts: true, exhausted: false, skipped: 0 };

let stream = "";
let steps = Promise.resolve();
let pending = 0;

/** Steps run in order, and the post on show changes only in one of them. */
function inTurn(step) {
  pending += 1;
  steps = steps
    .then(step)
    .catch((error) => tell([`✕ ${error.message}`], "failed", () => tell([state.obstacle])))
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
  if (status.model) setClasses(status.model.labels, stream);
  state.hasPosts = Boolean(status.streams.posts) || document.body.classList.contains("pile");
  const before = state.obstacle;
  state.obstacle = status.labels.reason;
  const line = byId("review-message").textContent;
  if (before !== state.obstacle && [before ?? "", ""].includes(line)) tell([state.obstacle]);
  else if (state.obstacle && line.startsWith("✓")) tell([state.obstacle]);
  if (status.ready && !pending) reachable();
  if (!pending) draw();
}

/** Fills an empty panel. A post that is on show stays until somebody moves on. */
export async function refresh() {
  if (pending || trail.current()) return;
  await inTurn(() => fetchNext().catch(() => {})); // the page's banner tells of an outage
}

export function open({ id, text }) {
  inTurn(async () => {
    trail.insert({ ...(await send("page/review/find", { id, text })), picked: true });
    tell([state.obstacle]);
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
  inTurn(async () => {
    const [before, known] = [post.given, keyed().map(([name]) => name)];
    const succeed = (given) => {
      if (given !== before) undoable.push(post);
      note(post, given);
      tell(["✓ Saved as ", chip(given), !known.includes(given) && ", a new class", excerpt(post)]);
      byId("review-new").value = "";
    };
    tell(["Sending ", chip(label), " …"]);
    const body = { id: post.id, text: post.text, label, replaces: before };
    if (!(await change("api/labels", body, post, succeed))) return;
    if (!known.includes(post.given)) setClasses([...known, post.given], stream);
    await advance();
  });
}

function undo() {
  inTurn(async () => {
    if (!undoable.length) return;
    const post = undoable.at(-1);
    const taken = post.given;
    const succeed = (given) => {
      undoable.pop();
      note(post, given);
      tell([
        "✓ Took back ",
        chip(taken),
        given && ". It is ",
        given && chip(given),
        given && " again",
      ]);
    };
    keepFocus();
    trail.goTo(post);
    draw();
    tell(["Sending the undo …"]);
    await change("api/labels/undo", { id: post.id, text: post.text, label: taken }, post, succeed);
  });
}

function note(post, given) {
  post.given = given;
  document.dispatchEvent(new CustomEvent("labelled", { detail: post }));
}

/** True if the process confirmed it. Only its own refusal shows that nothing was written. */
async function change(path, body, post, succeed) {
  const again = () => tell(["The process is back. Please do that again."]);
  let sent = false;
  try {
    if (document.body.classList.contains("disconnected")) await get("api/status");
    sent = true;
    succeed((await send(path, body)).label);
    return true;
  } catch (error) {
    if (sent && !(error.ours && error.status !== 504)) awaitOutcome(post, body, succeed, error);
    else {
      const passing = !sent || error.status === 503;
      tell([`✕ Not saved. ${error.message}`], "failed", passing ? again : null);
      if (error.status === 409) await takeUpOthersLabel(post);
    }
    return false;
  }
}

const labelNow = async ({ id, text }) => (await send("page/review/find", { id, text })).given;

async function takeUpOthersLabel(post) {
  const given = await labelNow(post).catch(() => post.given);
  if (given === post.given) return;
  note(post, given);
  while (undoable.at(-1) === post) undoable.pop();
  byId("review-message").append(" Choose again to change that, or move on.");
}

/** Asks the process what it has, for as long as the line is about this label. */
function awaitOutcome(post, body, succeed, error) {
  const before = post.given;
  const check = async () => {
    const given = await labelNow(post).catch(() => undefined);
    if (given === undefined || !isAwaiting(check)) return;
    if (given !== before || (given === body.label && "replaces" in body)) succeed(given);
    else
      tell(
        ["? Not confirmed: it has not arrived so far. It is safe to do it again", excerpt(post)],
        "unsure",
        check,
      );
    draw();
  };
  const cause = error.ours ? "The training stream has not answered." : error.message;
  tell(
    [`? Not confirmed. ${cause} It may have been saved; the page will find out`, excerpt(post)],
    "unsure",
    check,
  );
}

byId("review-again").addEventListener("click", () =>
  inTurn(async () => {
    keepFocus();
    await fetchNext({ restore_skipped: true });
  }),
);
listen({ give, undo, back, forward });
