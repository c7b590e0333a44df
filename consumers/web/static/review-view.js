// Draws the Review panel.

import { byId, html, render, say } from "./dom.js";
import { plural } from "./format.js";
import { direction, highlighted } from "./labels.js";
import { button, keyed, remark } from "./review-classes.js";

const [panel, text, choices] = ["review", "review-text", "review-choices"].map(byId);

let shownText = null;

export function draw(state, choose) {
  const { post, obstacle, skipped } = state;
  byId("review-empty").hidden = Boolean(post);
  byId("review-post").hidden = !post;
  say(byId("review-why"), whyEmpty(state));
  byId("review-again").hidden = !skipped;
  say(byId("review-again"), `Go through the ${plural(skipped, "skipped post")}`);
  say(byId("review-kind"), post && !post.picked ? "Most useful first" : "");
  byId("review-undo").disabled = !state.canUndo;
  byId("review-back").disabled = !state.canGoBack;
  byId("review-skip").disabled = !post;
  say(byId("review-skip"), post?.given ? "Next →" : "Skip →");
  for (const control of byId("review-other").elements) control.disabled = Boolean(obstacle);
  drawKeys();
  if (!post) return;
  render(text, [post.text, post.parts], () => highlighted(post));
  if (shownText !== post.text) [shownText, text.scrollTop] = [post.text, 0];
  text.dir = direction(post.text);
  drawChoices(state, choose);
}

/** The buttons outlive the post, so that a click is never lost between press and release. */
function drawChoices({ post, obstacle }, choose) {
  const classes = keyed();
  render(choices, classes, () => classes.map((c) => button(c, (event) => choose(c[0], event))));
  choices.classList.toggle(
    "wide",
    classes.some(([label]) => label.length > 12),
  );
  classes.forEach(([label], at) => {
    const node = choices.children[at];
    node.disabled = Boolean(obstacle);
    node.classList.toggle("given", label === post.given);
    say(node.lastChild, remark(label, post));
  });
  render(byId("review-classes"), classes, () =>
    classes.map(([value]) => html("option", { value })),
  );
  byId("review-new").placeholder = classes.length
    ? "Another class"
    : "Type this post's class, and press Enter";
}

function whyEmpty({ hasPosts, exhausted, skipped }) {
  if (!hasPosts) return "A trainer sees no posts. Try a text, and label it here.";
  if (!exhausted) return "Looking for a post.";
  if (skipped) return "Only skipped posts are left.";
  return document.body.classList.contains("pile")
    ? "All done. Every post has a label, or is a near copy of one that has."
    : "Nothing to review. New posts come here, the most useful first.";
}

function drawKeys() {
  const active = panel.matches(":focus-within") || document.body.classList.contains("pile");
  const hint = (keys, action) =>
    html("span", {}, ...keys.map((key) => html("kbd", {}, key)), ` ${action}`);
  render(byId("review-keys"), active, () =>
    active
      ? [hint(["1–9"], "label"), hint(["N"], "name"), hint(["U"], "undo"), hint(["←", "→"], "move")]
      : hint(["R"], "to review by keyboard"),
  );
}

panel.addEventListener("focusin", drawKeys);
panel.addEventListener("focusout", drawKeys);
