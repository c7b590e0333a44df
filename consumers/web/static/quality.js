// How each class fares on the latest training events, and what the model holds.

import { byId, html, render, say } from "./dom.js";
import { count, percent, plural } from "./format.js";
import { bar, breakable, hue } from "./labels.js";

const MATRIX = { classes: 5, letters: 42 }; // with more, its headings could not be read

export function show({ recent, model, process }) {
  const held = Object.entries(model?.classes ?? {});
  const most = Math.max(...held.map(([, examples]) => examples));
  byId("examples-title").hidden = !held.length;
  render(byId("examples"), held, () => held.map(([label, n]) => bar(label, n / most, count(n))));

  byId("matrix").hidden = !recent;
  if (!recent) {
    const coming = "Each new training event is predicted before it is learned, and scored here.";
    say(byId("quality-note"), `Nothing is scored yet. ${coming} Weak labels are never scored.`);
    return;
  }
  const guesses = Object.keys(Object.values(recent.confusion)[0]).sort();
  const truths = Object.keys(recent.classes).sort();
  const longest = Math.max(...guesses.map((label) => label.length));
  const fits = guesses.length <= MATRIX.classes && longest * (guesses.length + 1) <= MATRIX.letters;
  render(byId("matrix"), recent, () => (fits ? matrix : list)(recent, truths, guesses));
  const scored = plural(recent.examples, process.replay ? "replayed post" : "training event");
  say(
    byId("quality-note"),
    `The last ${scored}, each predicted before it was learned. Always guessing the largest ` +
      `class would get ${percent(recent.majority_baseline)} right.`,
  );
}

const heading = (label, scope) => html("th", { scope, ...hue(label) }, breakable(label));
const column = (text, kind = false) => html("th", { scope: "col", class: kind }, text);

function matrix({ confusion, classes }, truths, guesses) {
  const cell = (truth, guess) => {
    const n = confusion[truth][guess];
    const kind = truth === guess ? "cell right" : "cell";
    return html("td", { class: kind, "--share": n / classes[truth].examples }, count(n));
  };
  const head = html(
    "thead",
    {},
    html("tr", {}, html("th"), html("th", { colspan: guesses.length }, "Predicted")),
    html(
      "tr",
      {},
      column("True", "corner"),
      guesses.map((label) => heading(label, "col")),
      column("Recall"),
    ),
  );
  const row = (truth) =>
    html(
      "tr",
      {},
      heading(truth, "row"),
      guesses.map((guess) => cell(truth, guess)),
      html("td", {}, percent(classes[truth].recall)),
    );
  return html("table", { class: "confusion" }, head, html("tbody", {}, truths.map(row)));
}

/** A row for each class, with its commonest mistake in place of a column for every other. */
function list({ confusion, classes }, truths) {
  const row = (truth) => {
    const { recall, examples } = classes[truth];
    const [other, times] = Object.entries(confusion[truth])
      .filter(([guess]) => guess !== truth)
      .reduce((worst, each) => (each[1] > worst[1] ? each : worst), [null, 0]);
    return html(
      "tr",
      hue(truth),
      heading(truth, "row"),
      html("td", {}, percent(recall), html("span", { class: "meter", "--share": recall })),
      html("td", { class: "note" }, `of ${count(examples)}`),
      times > 0 &&
        html("td", { class: "note mistake" }, `${count(times)} taken for `, breakable(other)),
    );
  };
  const head = html("tr", {}, column("Class", "corner"), column("Recall"), column("Scored"));
  const body = html("tbody", {}, truths.map(row));
  return html("table", { class: "by-class" }, html("thead", {}, head), body);
}
