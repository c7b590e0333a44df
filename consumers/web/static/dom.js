// Building elements. Strings only ever become text nodes, so no post or label can be markup.

export const byId = (id) => document.getElementById(id);

/** `attributes` that start with -- are CSS variables, and those with "on" are listeners. */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("--")) node.style.setProperty(name, value);
    else if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const shown = new WeakMap();

/** Rebuilds a node only if `data` changed, so that focus and selection survive a refresh. */
export function render(node, data, build) {
  const key = JSON.stringify(data);
  if (shown.get(node) === key) return;
  shown.set(node, key);
  node.replaceChildren(...[build()].flat(2).filter(Boolean));
}

/** A screen reader repeats a live region whenever it is written to. */
export const say = (node, text) => render(node, text, () => text);
