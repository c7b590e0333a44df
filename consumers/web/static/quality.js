// The confusion matrix of the latest training events, and what the model holds.

import { byId, html, render, say } from "./dom.js";
import { count, percent, plural } from "./format.js";
import { bar, hue } from "./labels.js";

const MOST_CLASSES = 8;

export function show({ recent, model }) {
  const held = Object.entries(model?.classes ?? {});
  const most = Math.max(...held.map(([, examples]) => examples));
  byId("examples-title").hidden = !held.length;
  render(byId("examples"), held, () => held.map(([label, n]) => bar(label, n / most, count(n))));

  byId("quality-empty").hidden = Boolean(recent);
  byId("matrix").hidden = !recent;
  if (!recent) {
    say(byId("quality-note"), "");
    return;
  }
  const size = (label) =>
    Object.hasOwn(recent.classes, label) ? recent.classes[label].examples : 0;
  const all = Object.keys(Object.values(recent.confusion)[0]);
  const labels = all
    .toSorted((a, b) => size(b) - size(a))
    .slice(0, MOST_CLASSES)
    .sort();
  render(byId("matrix"), recent, () => matrix(recent, labels, labels.filter(size)));
  const left =
    all.length > labels.length
      ? ` The ${labels.length} largest of ${all.length} classes are shown.`
      : "";
  say(
    byId("quality-note"),
    `The last ${plural(recent.examples, "training event")}, each predicted before it was learned.${left}`,
  );
}

function matrix({ confusion, classes }, guesses, truths) {
  const heading = (label, scope) => html("th", { scope, title: label, ...hue(label) }, label);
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
      html("th", { class: "corner", scope: "col" }, "True"),
      guesses.map((label) => heading(label, "col")),
      html("th", { scope: "col" }, "Recall"),
    ),
  );
  const rows = truths.map((truth) =>
    html(
      "tr",
      {},
      heading(truth, "row"),
      guesses.map((guess) => cell(truth, guess)),
      html("td", {}, percent(classes[truth].recall)),
    ),
  );
  return html("table", {}, head, html("tbody", {}, rows));
}
