// Explains any text as it is typed.

import { latestOnly, post } from "./api.js";
import { byId, html, render, say } from "./dom.js";
import { percent, signed } from "./format.js";
import { REASONS, bar, chip, hue, ranked } from "./labels.js";
import * as review from "./review.js";

const PAUSE = 150; // ms without a key before the text is sent
const input = byId("try-text");

let model = null;
let timer = 0;
let tried = null; // the last text as the review panel takes it

const explain = latestOnly(
  async () => {
    const text = input.value;
    return text.trim() ? { ...(await post("api/explain", { text })), text } : null;
  },
  show,
  (error) => {
    show(null);
    say(byId("try-note"), error.message);
  },
);

/** The answer follows the model as it learns. */
export function configure(status) {
  if (model === status.model?.name) return;
  model = status.model?.name;
  explain();
}

function show(answer) {
  byId("try-teach").hidden = !answer;
  const odds = answer ? ranked(answer.probabilities).slice(0, 4) : [];
  const explanation = answer?.explanation;
  const verdict =
    answer &&
    (answer.reason
      ? `as ${REASONS[answer.reason]}`
      : `with ${percent(answer.confidence)} confidence`);
  render(
    byId("try-verdict"),
    [answer?.label, verdict],
    () => answer && [chip(answer.label), verdict],
  );
  render(byId("try-odds"), odds, () => odds.map(([label, p]) => bar(label, p, percent(p))));
  render(byId("try-words"), explanation ?? null, () => explanation?.against && words(explanation));
  say(byId("try-note"), explanation?.against ? legend(explanation) : "");
  if (!answer) return;
  // With an id, a second label for this text corrects the first.
  if (tried?.text !== answer.text)
    tried = { id: `typed-${Date.now()}`, text: answer.text, parts: [[answer.text, 0]] };
  tried.probabilities = answer.probabilities;
}

function words(explanation) {
  const most = Math.max(...explanation.words.map(({ weight }) => Math.abs(weight)), 0.1);
  return explanation.words.map(({ word, weight }) =>
    html(
      "span",
      {
        "--share": Math.abs(weight) / most,
        ...hue(weight < 0 ? explanation.against : explanation.for),
      },
      html("bdi", {}, word),
      html("small", {}, signed(weight)),
    ),
  );
}

function legend({ for: label, against, unknown }) {
  const unseen = unknown.length
    ? ` Never seen: ${unknown.slice(0, 12).join(", ")}${unknown.length > 12 ? ", …" : "."}`
    : "";
  return `Log-odds: + speaks for ${label}, − for ${against}.${unseen}`;
}

input.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(explain, PAUSE);
});
byId("try-teach").addEventListener("click", () => review.open(tried));
