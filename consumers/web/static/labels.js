// How classes and labelled posts look, in every panel.

import { html } from "./dom.js";

export const REASONS = {
  warming_up: "the model is still warming up",
  no_known_words: "none of its words is known",
  low_confidence: "the confidence is too low",
};

const hues = new Map([
  [null, "var(--quiet)"],
  ...["positive", "pos", "+"].map((label) => [label, "var(--good)"]),
  ...["negative", "neg", "-"].map((label) => [label, "var(--bad)"]),
]);
const reserved = hues.size;

const NAMED_HUES = 6; // in base.css
const GOLDEN_ANGLE = 137.5; // degrees; each further hue falls between the earlier ones

export function hue(label) {
  if (!hues.has(label)) {
    const number = hues.size - reserved;
    const further = `oklch(var(--hue-lightness) 0.12 ${number * GOLDEN_ANGLE})`;
    hues.set(label, number < NAMED_HUES ? `var(--hue-${number})` : further);
  }
  return { "--hue": hues.get(label) };
}

/** A class's name, which may wrap after an underscore or the like. */
export const breakable = (label) =>
  label.split(/(?<=[_/.:])/).flatMap((part, index) => (index ? [html("wbr"), part] : [part]));

export const chip = (label) =>
  label === null
    ? html("span", { class: "chip none", ...hue(null) }, "no label")
    : html("bdi", { class: "chip", ...hue(label) }, breakable(label));

/** Label and probability, likeliest first. An object's own order would put numbers first. */
export const ranked = (probabilities) => Object.entries(probabilities).sort((a, b) => b[1] - a[1]);

/** One line of a `.bars` grid. */
export const bar = (label, share, figure) => [
  html("bdi", {}, breakable(label)),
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

/** In right-to-left text, the @ of a mention would otherwise move to its other end. */
const isolateMentions = (text) =>
  text
    .split(/([@#]\w[\w.@-]*\w|https?:\/\/\S+)/)
    .map((piece, index) => (index % 2 ? html("bdi", { dir: "ltr" }, piece) : piece));

export function highlighted(post) {
  const guess = hue(ranked(post.probabilities)[0]?.[0] ?? null);
  return post.parts.flatMap(([text, side]) => {
    const pieces = isolateMentions(text);
    return side ? html("mark", { class: side > 0 ? "for" : "against", ...guess }, pieces) : pieces;
  });
}
