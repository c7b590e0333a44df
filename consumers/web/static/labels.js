// How classes and labelled posts look, in every panel.

import { html } from "./dom.js";

export const REASONS = {
  warming_up: "the model is still warming up",
  no_known_words: "none of its words is known",
  low_confidence: "the confidence is too low",
};

const hues = new Map([
  [null, "--quiet"],
  ...["positive", "pos", "+"].map((label) => [label, "--good"]),
  ...["negative", "neg", "-"].map((label) => [label, "--bad"]),
]);
const reserved = hues.size;

export function hue(label) {
  if (!hues.has(label)) hues.set(label, `--hue-${(hues.size - reserved) % 6}`);
  return { "--hue": `var(${hues.get(label)})` };
}

export const chip = (label) =>
  label === null
    ? html("span", { class: "chip none", ...hue(null) }, "no label")
    : html("bdi", { class: "chip", title: label, ...hue(label) }, label);

/** Label and probability, likeliest first. An object's own order would put numbers first. */
export const ranked = (probabilities) => Object.entries(probabilities).sort((a, b) => b[1] - a[1]);

/** One line of a `.bars` grid. */
export const bar = (label, share, figure) => [
  html("bdi", { title: label }, label),
  html("span", { class: "meter", "--share": share, ...hue(label) }),
  html("span", {}, figure),
];

/** Why a post got no label, as the end of a sentence that begins "No label, as". */
export const whyUnlabelled = (reason) => REASONS[reason] ?? reason.replaceAll("_", " ");

const NOT_PROSE = /^RT\b|@[\w.@-]+|https?:\/\/\S+|&\w+;/g;
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{1e800}-\u{1efff}]/u;

/** The direction of most of a post's words. `dir="auto"` would go by a leading @mention. */
export function direction(text) {
  const prose = text.slice(0, 2000).replace(NOT_PROSE, " ");
  const words = prose.match(/[\p{L}\p{M}]+/gu) ?? [];
  const backward = words.filter((word) => RIGHT_TO_LEFT.test(word)).length;
  return backward && backward * 2 >= words.length ? "rtl" : "ltr";
}

export function highlighted(post) {
  const guess = hue(ranked(post.probabilities)[0]?.[0] ?? null);
  const parts = post.parts.map(([text, side]) =>
    side ? html("mark", { class: side > 0 ? "for" : "against", ...guess }, text) : text,
  );
  return post.shortened ? [...parts, " […]"] : parts;
}
