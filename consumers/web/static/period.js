// The controls that choose a period: presets, a day, a free range, and a step earlier or later.

import { byId, html, render, say } from "./dom.js";
import { DAY, HOUR, MINUTE, date, midnight, moment, weekday } from "./format.js";
import { PRESETS, floorTo, now, range } from "./range.js";
import { showPreset, showRange, view } from "./view.js";

const [picker, name, from, to] = ["picker", "period-name", "from", "to"].map(byId);

let asksForDefault = !(view.last || view.from);

export function show({ archive, process }) {
  if (asksForDefault && archive.first !== null) {
    asksForDefault = false;
    if (!(view.last || view.from)) showPreset(defaultPreset(archive, process), { replace: true });
  }
  say(byId("period-note"), describeArchive(archive, process));
  draw();
}

/** The shortest period that shows something worth seeing. */
function defaultPreset({ first, last }, { made_up_until: madeUp }) {
  if (madeUp) return "7d";
  if (first > now - 5 * MINUTE) return "5m";
  if (last > now - HOUR) return "1h";
  return last > now - DAY ? "1d" : "all";
}

function describeArchive({ path, first }, { replay, made_up_until: madeUp }) {
  if (madeUp) return `Everything before ${moment(madeUp)} is made up, to have a past to browse.`;
  if (replay) return "";
  if (!path) return "Kept in memory, and lost at a restart. Pass --archive FILE for a history.";
  return first === null ? `${path} is still empty.` : `${path} goes back to ${moment(first)}.`;
}

export function draw() {
  const { phrase, preset, end } = range();
  for (const input of byId("presets").elements) input.checked = input.value === preset;
  say(name, preset ? "Pick a day or range" : phrase);
  name.classList.toggle("chosen", !preset);
  byId("later").disabled = Boolean(preset) || end >= now;
  byId("earlier").disabled = preset === "all";
}

/** Moves by the period's own length; whole days stay whole across a change of the clocks. */
function shift(direction) {
  const { preset, start, end, step } = range();
  const length = preset ? PRESETS.get(preset).seconds : end - start;
  const first = preset ? floorTo(now - length, Math.max(step, MINUTE)) : start;
  const days = Math.round(length / DAY);
  if (first === midnight(first) && midnight(first, days) === end)
    showRange(midnight(first, direction * days), midnight(end, direction * days));
  else showRange(first + direction * length, first + (direction + 1) * length);
}

const asInput = (time) =>
  new Date(time * 1000 - new Date(time * 1000).getTimezoneOffset() * 60_000)
    .toISOString()
    .slice(0, 16);

function togglePicker(open) {
  picker.hidden = !open;
  name.setAttribute("aria-expanded", open);
  if (!open) return;
  const { start, end } = range();
  [from.value, to.value] = [asInput(start), asInput(end)];
  to.setCustomValidity("");
  render(byId("days"), midnight(now), () => [7, 6, 5, 4, 3, 2, 1, 0].map(dayButton));
}

function dayButton(ago) {
  const start = midnight(now, -ago);
  return html(
    "button",
    { type: "button", onclick: () => pick(start, midnight(start, 1)) },
    ["Today", "Yesterday"][ago] ?? weekday(start),
    html("span", { class: "note" }, date(start)),
  );
}

function pick(start, end) {
  togglePicker(false);
  name.focus();
  showRange(start, end);
}

byId("presets").append(
  ...[...PRESETS].map(([value, preset]) =>
    html(
      "label",
      {},
      html("input", { type: "radio", name: "period", value, onchange: () => showPreset(value) }),
      html("span", {}, preset.name),
    ),
  ),
);
byId("earlier").addEventListener("click", () => shift(-1));
byId("later").addEventListener("click", () => shift(1));
name.addEventListener("click", () => togglePicker(picker.hidden));
picker.addEventListener("input", () =>
  to.setCustomValidity(to.value > from.value ? "" : "The end must come after the start."),
);
picker.addEventListener("submit", (event) => {
  event.preventDefault();
  pick(...[from, to].map((input) => Math.max(new Date(input.value) / 1000, 0)));
});
byId("period").addEventListener("keydown", ({ key }) => key === "Escape" && togglePicker(false));
