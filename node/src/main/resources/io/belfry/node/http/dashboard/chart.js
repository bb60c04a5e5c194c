// A line chart of the last two minutes.

import { WINDOW_MS } from "./activity.js";
import { h } from "./dom.js";

const WIDTH = 520;
const HEIGHT = 150;
const LEFT = 52;
const TOP = 8;
const BOTTOM = HEIGHT - 20;

/**
 * @param {string} title @param {string[]} names of the series
 * @param {{at: number, values: number[]}[]} points in which a missing value leaves a gap
 * @param {(value: number) => string} format
 */
export function chart(title, names, points, format) {
  const top = roundUp(
    Math.max(2, ...points.flatMap((point) => point.values).filter(Number.isFinite)),
  );
  const now = points.at(-1)?.at ?? 0;
  const x = (/** @type {number} */ at) => WIDTH - 2 - ((now - at) / WINDOW_MS) * (WIDTH - LEFT - 2);
  const y = (/** @type {number} */ value) => BOTTOM - (value / top) * (BOTTOM - TOP);

  const picture = svg("svg", {
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    role: "img",
    "aria-label": title,
  });
  for (const value of [0, top / 2, top]) {
    picture.append(
      svg("line", { x1: LEFT, x2: WIDTH, y1: y(value), y2: y(value) }),
      svg("text", { x: LEFT - 6, y: y(value) + 4, "text-anchor": "end" }, format(value)),
    );
  }
  picture.append(
    svg("text", { x: LEFT, y: HEIGHT - 3 }, "2 min ago"),
    svg("text", { x: WIDTH, y: HEIGHT - 3, "text-anchor": "end" }, "now"),
  );
  const legend = names.map((name, series) => {
    const has = (/** @type {number} */ index) => Number.isFinite(points[index]?.values[series]);
    const steps = points.map(({ at, values }, index) =>
      // The step of no length shows a lone point as a dot.
      has(index) ? `${has(index - 1) ? "L" : "M"}${x(at)},${y(values[series])}h0` : "",
    );
    picture.append(svg("path", { class: `series-${series}`, d: steps.join("") }));
    const latest = has(points.length - 1) ? format(points[points.length - 1].values[series]) : "–";
    return h("span", { className: `legend series-${series}` }, `● ${name} ${latest}`);
  });
  return h(
    "section",
    { className: "card" },
    h("div", { className: "row" }, h("h2", {}, title), ...legend),
    picture,
  );
}

/** To a round number whose half is round too. @param {number} value */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 4, 6, 8].find((step) => step * power >= value) ?? 10);
}

/** @param {string} tag @param {Record<string, string | number>} attributes */
function svg(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.textContent = text;
  return element;
}
