// What the feed says around its posts: which they are, how many, and which are left out.

import { byId, html, render, say } from "./dom.js";
import { exact, plural, span } from "./format.js";
import { chip, hue } from "./labels.js";
import { range } from "./range.js";
import * as spikes from "./spikes.js";
import { change, view } from "./view.js";

export function drawSpike() {
  const spike = spikes.opened();
  const panel = byId("feed-spike");
  panel.hidden = !spike;
  if (!spike) return;
  const wordButton = (text) => {
    const on = text === view.search;
    const onclick = () => change({ search: on ? null : text });
    return html("button", { type: "button", "aria-pressed": `${on}`, onclick }, text);
  };
  panel.style.setProperty("--hue", hue(spike.label)["--hue"]);
  render(panel, [spike, view.search], () => [
    html("p", {}, html("strong", {}, "▲ Spike in "), chip(spike.label), ` ${spikes.size(spike)}`),
    html("button", { type: "button", onclick: () => change({ spike: null }) }, "Close"),
    html("div", { class: "subject-words" }, spike.words.map(wordButton)),
  ]);
}

export function drawCount({ total, posts, next, query }, skipped) {
  const spike = spikes.opened();
  const noun = `${exact(total)} ${total === 1 ? "post" : "posts"}`;
  const matching = query.search?.trim() ? ` with “${query.search.trim()}”` : "";
  const period = spike ? span(spike.start, spike.end) : range().phrase;
  say(byId("feed-count"), `${noun}${matching} · ${period}`);
  byId("feed-wider").hidden = !matching || view.last === "all";
  byId("pager").hidden = !(next || skipped);
  say(
    byId("feed-range"),
    `${exact(skipped + 1)}–${exact(skipped + posts.length)} of ${exact(total)}`,
  );
  byId("feed-newer").disabled = !skipped;
  byId("feed-older").disabled = !next;
}

export function drawEmpty(found) {
  byId("feed-empty").hidden = found.posts.length > 0;
  const filtered = Boolean(view.search?.trim()) || view.label !== undefined;
  let text = range().live && !spikes.opened() ? "Waiting for posts." : "No posts in this period.";
  if (filtered) text = "No post of this period matches.";
  else if (found.missing) text = "These posts were counted, but are not kept.";
  say(byId("feed-empty"), text);
}

/** `state` says why the list stands still, if it does. */
export function drawNote(found, inMemory, state) {
  const missing = found.missing && plural(found.missing, "more post was", "more posts were");
  const scope = inMemory
    ? `A sample: ${missing} counted, but not kept`
    : `${missing} counted, but since deleted or expired`;
  const parts = [state, missing && scope].filter(Boolean);
  say(byId("feed-note"), parts.join(" · ") || "Every post, newest first");
  byId("feed-note").classList.toggle("alarm", state === "Paused" || Boolean(missing));
}
