// How each class fares on the latest training events, and what the model holds.

import { byId, html, render, say } from "./dom.js";
import { count, percent, plural } from "./format.js";
import { bar, breakable, hue } from "./labels.js";

const MATRIX = { classes: 5, letters: 42 }; // with more, its headings could not be read

export function show({ recent, model, process }) {
  const held = new Map(Object.entries(model?.classes ?? {}));
  const guesses = Object.keys(Object.values(recent?.confusion ?? {})[0] ?? {}).sort();
  const longest = Math.max(...guesses.map((label) => label.length));
  const asList = guesses.length > MATRIX.classes || longest * (guesses.length + 1) > MATRIX.letters;
  byId("matrix").hidden = !recent;
  if (recent)
    render(byId("matrix"), [recent, [...held]], () =>
      asList ? list(recent, held) : matrix(recent, guesses),
    );
  say(byId("quality-note"), note(recent, process));

  const bars = asList ? [] : [...held]; // the list has a column for them
  const most = Math.max(...held.values());
  byId("examples-title").hidden = !bars.length;
  render(byId("examples"), bars, () => bars.map(([label, n]) => bar(label, n / most, count(n))));
}

function note(recent, { replay }) {
  if (!recent)
    return "Nothing is scored yet. Each true label is predicted before it is learned, and scored here.";
  const scored = plural(recent.examples, replay ? "replayed post" : "training event");
  return (
    `The last ${scored}, each predicted before it was learned. Always guessing the largest ` +
    `class would get ${percent(recent.majority_baseline)} right.`
  );
}

const heading = (label, scope) => html("th", { scope, ...hue(label) }, breakable(label));
const column = (text, kind = false) => html("th", { scope: "col", class: kind }, text);

function matrix({ confusion, classes }, guesses) {
  const truths = Object.keys(classes).sort();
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
function list({ confusion, classes }, held) {
  const row = (label) => {
    const scored = Object.hasOwn(classes, label) ? classes[label] : null;
    const [other, times] = Object.entries(scored ? confusion[label] : {})
      .filter(([guess]) => guess !== label)
      .reduce((worst, each) => (each[1] > worst[1] ? each : worst), [null, 0]);
    const meter = scored && html("span", { class: "meter", "--share": scored.recall });
    const mistake = times > 0 && `${count(times)} of ${count(scored.examples)} taken for `;
    return html(
      "tr",
      hue(label),
      heading(label, "row"),
      html("td", {}, scored ? percent(scored.recall) : "–", meter),
      html("td", {}, count(held.get(label) ?? 0)),
      mistake && html("td", { class: "note mistake" }, mistake, breakable(other)),
    );
  };
  const labels = [...new Set([...held.keys(), ...Object.keys(classes)])].sort();
  const head = html("tr", {}, column("Class", "corner"), column("Recall"), column("Learned"));
  const body = html("tbody", {}, labels.map(row));
  return html("table", { class: "by-class" }, html("thead", {}, head), body);
}
