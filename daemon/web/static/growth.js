// A line chart of the number of entries.

import { element, muted } from "./dom.js";
import { count, moment, t } from "./text.js";

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const axis = (name, ...labels) =>
  element("div", { className: `axis ${name} muted` }, ...labels.map((label) => element("span", {}, label)));

export function growthChart(points) {
  if (!points.length) return muted(t("No word has been learned yet."));
  const [first, last] = [points[0], points.at(-1)];
  const start = Date.parse(first.time);
  const span = Date.parse(last.time) - start;
  const isByTime = span > 0; // the words of a single batch all have one time
  const across = (point) => (isByTime ? (Date.parse(point.time) - start) / span : point.version / last.version);
  const top = points.reduce((most, point) => Math.max(most, point.entries), 1);
  const corners = points.map((point) => `${across(point)},${1 - point.entries / top}`);
  const line = ["0,1", ...corners].join(" ");
  const label = t("{0} words at version {1}, learned since {2}", last.entries, last.version, moment(first.time));
  const ends = isByTime ? [first.time, last.time].map(moment) : [0, last.version].map((end) => t("version {0}", end));
  return element(
    "div",
    { className: "chart" },
    axis("y", count(top), "0"),
    shape(
      "svg",
      { viewBox: "0 0 1 1", preserveAspectRatio: "none", role: "img", "aria-label": label },
      shape("polygon", { points: `${line} 1,1` }),
      shape("polyline", { points: line }),
    ),
    axis("x", ...ends),
  );
}
