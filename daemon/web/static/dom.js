// Builds elements. A string child becomes a text node, so crawled text is never parsed as markup.

import { state } from "./state.js";

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

// <bdi> keeps a right-to-left override in the text from reordering what surrounds it.
export const crawled = (...children) => element("bdi", { lang: state.stats?.language ?? "ja" }, ...children);
export const muted = (...children) => element("p", { className: "muted" }, ...children);

// `disabled` would drop the focus, and with it the keys. The second click of a double click is ignored,
// since another word may be under the pointer by then.
export const once = (action) => (event) => {
  if (event.detail < 2 && event.currentTarget.ariaDisabled !== "true") action(event);
};

export const button = (label, action, properties = {}) =>
  element("button", { type: "button", onclick: once(action), ...properties }, label);

const drawn = new WeakMap();

// Rebuilds a node's children only if `data` has changed, so that a poll disturbs no selection or screen reader.
export function draw(node, data, build) {
  const key = JSON.stringify([state.locale, state.stats?.language, data]);
  if (drawn.get(node) === key) return;
  drawn.set(node, key);
  const focused = node.querySelector(":focus");
  node.replaceChildren(...[data && build(data)].flat().filter(Boolean));
  if (!focused) return;
  const twin = focused.name && [...node.querySelectorAll("button")].find(({ name }) => name === focused.name);
  (twin || node.closest("[tabindex], dialog"))?.focus({ preventScroll: true });
}

export const write = (id, text) => draw(byId(id), text, String);
