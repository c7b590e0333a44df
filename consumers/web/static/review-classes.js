// The classes' buttons, and the number key of each.

import { html } from "./dom.js";
import { percent } from "./format.js";
import { breakable, hue } from "./labels.js";

const KEYS = 9;

let classes = [];
let owners = []; // of each key: the class that has it, or that had it last

// The browser keeps the keys, so they outlast a reload and a restart. It may refuse to.
function load(name) {
  try {
    return JSON.parse(localStorage.getItem(name)) ?? [];
  } catch {
    return owners;
  }
}

function save(name) {
  try {
    localStorage.setItem(name, JSON.stringify(owners));
  } catch {
    // They last while the page is open.
  }
}

/** A class that is gone keeps its key, unless a new class finds no other. */
export function setClasses(labels, stream, isCaughtUp = false) {
  const name = `stream-nb keys ${stream}`;
  const before = load(name);
  [classes, owners] = [labels, [...before]];
  // With none of the earlier classes, this is another project on the same port.
  if (isCaughtUp && !labels.some((label) => owners.includes(label))) owners = [];
  for (const label of labels.filter((label) => !owners.includes(label))) {
    const free =
      owners.length < KEYS ? owners.length : owners.findIndex((o) => !labels.includes(o));
    if (free >= 0) owners[free] = label;
  }
  if (JSON.stringify(owners) !== JSON.stringify(before)) save(name);
}

export const classOfKey = (number) => classes.find((label) => label === owners[number - 1]);

/** Each class with its key or 0, in the order of the keys. */
export function keyed() {
  const pairs = classes.map((label) => [label, owners.indexOf(label) + 1]);
  return pairs.sort(([, a], [, b]) => (a || KEYS + 1) - (b || KEYS + 1));
}

export const button = ([label, key], onclick) =>
  html(
    "button",
    { type: "button", "aria-keyshortcuts": key > 0 && key, onclick, ...hue(label) },
    html("bdi", {}, breakable(label)),
    key > 0 && html("kbd", {}, `${key}`),
    html("span", { class: "note" }),
  );

/** What stands under a class's name. */
export function remark(label, post) {
  if (label === post.given) return "✓ its label";
  const odds = new Map(Object.entries(post.probabilities));
  return odds.has(label) && post.reason !== "warming_up"
    ? `${percent(odds.get(label))} likely`
    : "";
}
