// Explains any text as it is typed.

import { latestOnly, post } from "./api.js";
import { byId, html, render, say } from "./dom.js";
import { percent, signed } from "./format.js";
import { bar, chip, direction, hue, ranked, whyUnlabelled } from "./labels.js";
import * as review from "./review.js";

const PAUSE = 150; // ms without a key before the text is sent
const BASELINE = "The baseline is what no word explains, such as how common the classes are.";
const input = byId("try-text");

let model = null;
let unchecked = false; // the model has too few true labels beside its weak ones
let timer = 0;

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
  unchecked = status.model?.confidences_checked === false;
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
      ? `as ${whyUnlabelled(answer.reason)}`
      : `with ${percent(answer.confidence)} confidence${unchecked ? ", unchecked" : ""}`);
  render(
    byId("try-verdict"),
    [answer?.label, verdict],
    () => answer && [chip(answer.label), verdict],
  );
  render(byId("try-odds"), odds, () => odds.map(([label, p]) => bar(label, p, percent(p))));
  render(byId("try-words"), explanation ?? null, () => explanation?.against && words(explanation));
  say(byId("try-note"), explanation?.against ? legend(explanation) : "");
}

/** The words and the baseline, which add up to the total. */
function words(explanation) {
  const parts = [...explanation.words, { word: "baseline", weight: explanation.baseline }];
  const most = Math.max(...parts.map(({ weight }) => Math.abs(weight)), 0.1);
  const total = parts.reduce((sum, { weight }) => sum + weight, 0);
  const part = ({ word, weight }, at) =>
    html(
      "span",
      {
        class: at === explanation.words.length && "baseline",
        "--share": Math.abs(weight) / most,
        ...hue(weight < 0 ? explanation.against : explanation.for),
      },
      html("bdi", {}, word),
      html("small", {}, signed(weight)),
    );
  return [...parts.map(part), html("b", { class: "total" }, `= ${signed(total)}`)];
}

function legend({ for: label, against, unknown }) {
  const unseen = unknown.length
    ? ` Never seen: ${unknown.slice(0, 12).join(", ")}${unknown.length > 12 ? ", …" : "."}`
    : "";
  return `Log-odds: + speaks for ${label}, − for ${against}. ${BASELINE}${unseen}`;
}

input.addEventListener("input", () => {
  input.dir = direction(input.value);
  clearTimeout(timer);
  timer = setTimeout(explain, PAUSE);
});
byId("try-teach").addEventListener("click", () =>
  review.open({ id: null, text: input.value.trim() }),
);
