// The period's spikes. Opening one shows its posts in the feed.

import { byId, html, render, say } from "./dom.js";
import { count, plural, span } from "./format.js";
import { chip, hue } from "./labels.js";
import { around } from "./range.js";
import { change, view } from "./view.js";

let listed = [];

/** The spike whose posts are shown, if any. */
export const opened = () => listed.find((spike) => view.spike === `${spike.id}`) ?? null;

export function show({ spikes, spike_count: total, earlier_spike: earlier }) {
  listed = spikes;
  const some = spikes.length < total ? `the last ${spikes.length} of ` : "";
  say(byId("spikes-note"), total ? `${some}${count(total)} in this period` : "");
  const none = earlier
    ? "None in this period. The last one before it:"
    : "None in this period. A burst of posts in one class, or on one subject, will show here.";
  say(byId("spikes-empty"), total ? "" : none);
  const shown = earlier ? [earlier] : spikes.toReversed();
  render(byId("spike-list"), [shown, view.spike], () => shown.map(button));
}

export function open(id, period = {}) {
  change({ ...period, spike: id, label: null, search: null });
  byId("feed").scrollIntoView({ block: isNarrow() ? "start" : "nearest", behavior: "smooth" });
}

const isNarrow = () => byId("feed").offsetWidth === byId("spikes").offsetWidth;

export const size = ({ count: posts, usual }) =>
  `${plural(posts, "post")}, usually ${usual < 1 ? "under 1" : count(usual)}`;

function button(spike) {
  const [from, to] = around(spike);
  const inPeriod = listed.some(({ id }) => id === spike.id);
  const words = spike.words.slice(0, 4).flatMap((word) => [", ", html("bdi", {}, word)]);
  return html(
    "button",
    {
      type: "button",
      class: "spike-item",
      "aria-pressed": `${view.spike === `${spike.id}`}`,
      onclick: () => open(spike.id, inPeriod ? {} : { last: null, from, to }),
      ...hue(spike.label),
    },
    html("strong", {}, words.length ? words.slice(1) : "No word stands out"),
    html(
      "span",
      { class: "facts" },
      chip(spike.label),
      html("span", { class: "note" }, `${span(spike.start, spike.end)} · ${size(spike)}`),
    ),
  );
}
