// The page of `stream-nb review`: the Review and Try panels, and how far one has come.

import { get } from "./api.js";
import { byId, html, render, say } from "./dom.js";
import { count, plural } from "./format.js";
import { bar } from "./labels.js";
import * as review from "./review.js";
import * as trial from "./trial.js";

const EVERY = 1000; // ms
const VERDICTS = {
  helping: "Yes, they still help.",
  levelled: "Hardly. This is a good place to stop.",
  unclear: "Not clear yet.",
};

function setState(tone, text, banner) {
  document.body.classList.toggle("disconnected", tone === "bad");
  byId("state").dataset.tone = tone;
  say(byId("state"), text);
  byId("banner").hidden = !banner;
  say(byId("banner"), banner);
}

async function refresh() {
  let status;
  try {
    status = await get("api/status");
  } catch (error) {
    setState("bad", "✕ Disconnected", `${error.message} The page keeps trying.`);
    return;
  }
  const problems = status.problems.join(" ");
  setState(problems ? "warn" : "good", problems ? "▲ Not ready" : "● Ready", problems);
  review.configure(status);
  trial.configure(status);
  review.refresh();
  const progress = await get("page/review/progress").catch(() => null);
  if (progress && status.model) show(progress, status);
}

function show({ source, posts, labelled, gain, fewest_labels: fewest }, { model, streams }) {
  say(byId("scope"), `Posts from ${source}. Labels go to ${streams.training?.source}.`);
  render(byId("progress-count"), [labelled, posts], () => [
    html("b", {}, count(labelled)),
    ` of ${plural(posts, "post")} labelled`,
  ]);
  byId("progress-meter").style.setProperty("--share", labelled / posts);
  const counts = new Map(Object.entries(model.classes));
  const rows = model.labels.map((label) => [label, counts.get(label) ?? 0]);
  const most = Math.max(...counts.values(), 1);
  render(byId("progress-classes"), rows, () => rows.map(([c, n]) => bar(c, n / most, count(n))));
  const unchecked = "The model rests on weak labels so far, and its confidences are unchecked.";
  say(byId("progress-model"), model.warm_up ?? (model.confidences_checked ? "" : unchecked));
  const isDone = labelled === posts;
  const unmeasured = isDone ? "No post is left." : "Too early to say.";
  const when = isDone ? "" : `It is measured once ${fewest} posts have a label.`;
  say(byId("progress-verdict"), gain ? VERDICTS[gain.verdict] : unmeasured);
  say(byId("progress-gain"), gain ? describe(gain) : when);
}

function describe({ labels, accuracy, margin }) {
  const points = (share) => Math.abs(share * 100).toFixed(1);
  return (
    `Going from ${count(labels / 2)} labels to ${count(labels)} ${accuracy < 0 ? "lost" : "gained"} ` +
    `about ${points(accuracy)} points of accuracy on these posts, give or take ${points(margin)}. ` +
    "The next doubling usually gains less."
  );
}

async function loop() {
  try {
    if (!document.hidden) await refresh();
  } finally {
    setTimeout(loop, EVERY);
  }
}

loop();
