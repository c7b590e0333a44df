// What the reader is looking at. It is kept in the address, so Back, a reload and a link all work.
//
//   last        the name of a preset period, which ends now; or
//   from, to    a fixed period, in seconds since 1970
//   label       a class; "" stands for the posts without one
//   search      words
//   spike       the id of the spike whose posts are shown

const listeners = [];

export let view = read();

function read() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

function announce() {
  view = read();
  for (const listener of listeners) listener();
}

export const onChange = (listener) => listeners.push(listener);

/** A null takes a key out. With `replace`, Back does not stop at the view that this one leaves. */
export function change(changes, { replace = false } = {}) {
  const entries = Object.entries({ ...view, ...changes }).filter(([, value]) => value !== null);
  const url = new URL(location.href);
  url.hash = new URLSearchParams(entries);
  history[replace ? "replaceState" : "pushState"](null, "", url);
  announce();
}

export const showPreset = (last, options) =>
  change({ last, from: null, to: null, spike: null }, options);

export const showRange = (from, to, spike = null) => change({ last: null, from, to, spike });

window.addEventListener("popstate", announce);
