// One post in the feed.

import { html, render, say } from "./dom.js";
import { clock, date, isToday, percent } from "./format.js";
import { chip, direction, highlighted, ranked, whyUnlabelled } from "./labels.js";
import * as review from "./review.js";

const FOLDED_BEYOND = { characters: 600, lines: 6 };

export function item(post) {
  const confidence =
    post.label !== null &&
    html("span", { class: "note", title: "Confidence" }, percent(post.confidence));
  const text = html("p", { class: "text", dir: direction(post.text) }, highlighted(post));
  const when = new Date(post.time * 1000);
  return html(
    "li",
    {},
    html("div", { class: "guess" }, chip(post.label), confidence),
    html("div", { class: "body" }, text, unfolder(post, text), html("p", { class: "note remark" })),
    html(
      "div",
      { class: "after" },
      html(
        "time",
        { class: "note", datetime: when.toISOString(), title: when.toString() },
        isToday(post.time) ? clock(post.time) : `${date(post.time)}, ${clock(post.time, false)}`,
      ),
      html(
        "button",
        { class: "link", type: "button", onclick: () => review.open(post) },
        post.label === null ? "Label" : "Relabel",
      ),
    ),
  );
}

/** A long post is all there, but folded, so that it does not push the others out of sight. */
function unfolder(post, text) {
  const { characters, lines } = FOLDED_BEYOND;
  if (post.text.length <= characters && post.text.split("\n").length <= lines) return null;
  const button = html("button", { class: "link", type: "button", onclick: toggle });
  function toggle() {
    const folded = text.classList.toggle("folded");
    button.setAttribute("aria-expanded", !folded);
    say(button, folded ? "Show the whole post" : "Show less");
  }
  toggle();
  return button;
}

/** `truth` is the label that a demo's file has for the post. */
export function showRemark(node, { given, reason, probabilities, truth }) {
  render(node.querySelector(".remark"), [given, reason], () => {
    if (given !== null) return ["✓ Labelled here as ", chip(given)];
    const wrong = truth !== null && truth !== ranked(probabilities)[0]?.[0];
    return [
      reason && `No label, as ${whyUnlabelled(reason)}. `,
      wrong && html("span", { class: "wrong" }, reason ? "✕ Best guess wrong" : "✕ Wrong"),
      wrong && `: it is ${truth}`,
    ];
  });
}
