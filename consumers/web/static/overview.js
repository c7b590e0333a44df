// The top of the page: whose traffic this is, the process's state, and what is wrong with it.

import { byId, html, render, say } from "./dom.js";
import { duration, moment } from "./format.js";
import * as tiles from "./tiles.js";

const QUIET_AFTER = 60; // seconds without a post

let latest = null;

export function show(status) {
  latest = status;
  document.body.classList.remove("disconnected");
  document.body.classList.toggle("trainer", !status.archive);
  say(byId("scope"), scope(status));
  setState(...state(status));
  const problems = troubles(status);
  const ending = status.ended && status.healthy && !status.outages.length;
  setBanner("banner", ending ? [] : problems);
  setBanner("notice", [...(ending ? problems : []), ...cautions(status)]);
  tiles.show(status);
}

export function showDisconnected(cause) {
  document.body.classList.add("disconnected");
  setState("bad", "✕ Disconnected");
  const since = latest ? ` What you see is from ${moment(latest.now, true)}.` : "";
  setBanner("banner", [`${cause}${since} The page keeps trying.`, latest && lastPost(latest)]);
}

function state({ healthy, ready, ended, outages, archive, now, last_post_at: last }) {
  if (!healthy) return ["bad", "✕ Stuck"];
  if (outages.length) return ["bad", "✕ Interrupted"];
  if (ended) return ["quiet", "■ Ended"];
  if (!ready) return ["warn", "▲ Not ready"];
  if (archive?.trouble) return ["warn", "▲ Not archiving"];
  if (archive && last === null) return ["quiet", "○ No posts yet"];
  if (archive && now - last > QUIET_AFTER) return ["quiet", `○ Quiet for ${duration(now - last)}`];
  return ["good", "● Live"];
}

const sentence = (text) => text.replace(/\.?$/, ".");

function troubles(status) {
  const { problems, outages, archive, ended } = status;
  const causes = (problem) =>
    outages
      .filter(({ summary }) => summary === problem)
      .map(({ address, cause }) => sentence(`${address}: ${cause}`));
  return [
    ...problems.map((problem) => [problem, ...causes(problem)].join(" ")),
    archive?.trouble && `${archive.trouble} Labelling goes on, but this page may miss posts.`,
    (outages.length > 0 || ended || !status.healthy) && lastPost(status),
  ];
}

function lastPost({ archive, last_post_at: last }) {
  if (!archive) return null;
  return last === null ? "No post has come yet." : `The last post came at ${moment(last, true)}.`;
}

const cautions = ({ model }) => [
  model?.warm_up,
  model?.confidences_checked === false &&
    "Confidences are unchecked: the model has weak examples, and too few true labels to check " +
      "them against. Review some posts to give it those.",
];

function setState(tone, text) {
  byId("state").dataset.tone = tone;
  say(byId("state"), text);
}

function setBanner(id, sentences) {
  const lines = sentences.filter(Boolean);
  byId(id).hidden = !lines.length;
  render(byId(id), lines, () => lines.map((line) => html("p", {}, line)));
}

function scope({ process, archive, streams: { posts, training } }) {
  if (process.replay) return `Demo: replaying ${process.replay}`;
  const who = `${process.host} (process ${process.pid})`;
  if (!posts) {
    const source = training ? `, learning from ${training.source}` : "";
    return `The trainer on ${who}${source}. Posts show on a labeller's page.`;
  }
  if (posts.lag_unit !== "messages") return `Posts from ${posts.source}, labelled on ${who}`;
  const { partitions } = posts;
  const which = partitions.length
    ? `partition${partitions.length > 1 ? "s" : ""} ${partitions.join(", ")}`
    : "its share";
  const others = archive?.path
    ? "Charts and posts are those of all who share its archive."
    : "Each labeller has its own page.";
  return `The labeller on ${who}: ${which} of ${posts.source}. ${others}`;
}
