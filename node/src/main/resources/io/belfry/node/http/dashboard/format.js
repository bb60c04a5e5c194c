// Turns the API's values into words. In JSON, 64-bit numbers are strings and zeros are left out.

import { h } from "./dom.js";

/** @type {[string, number][]} */
const UNITS = [
  ["y", 31557600000],
  ["d", 86400000],
  ["h", 3600000],
  ["min", 60000],
  ["s", 1000],
];

/** @param {string | number | undefined} value */
export function count(value) {
  return Math.round(Number(value ?? 0)).toLocaleString("en-US");
}

/** @param {number} ms */
export function duration(ms) {
  const [unit, size] = UNITS.find(([, size]) => ms >= size) ?? ["ms", 1];
  const amount = ms / size;
  return `${Number(amount.toFixed(amount < 10 ? 1 : 0))} ${unit}`;
}

/** In the browser's zone, with how far off it is. @param {string} iso */
export function time(iso) {
  const date = new Date(iso);
  const ms = date.getTime() - Date.now();
  const distance = ms > 0 ? `in ${duration(ms)}` : `${duration(-ms)} ago`;
  const local = date.toLocaleString("sv-SE", { timeZoneName: "short" });
  return h("span", { title: iso }, local, h("span", { className: "faint" }, ` (${distance})`));
}

/** @param {string} state */
export function state(state) {
  const name = state.replace("JOB_STATE_", "").toLowerCase();
  return h("span", { className: { dead: "bad", ready: "warn", leased: "good" }[name] ?? "" }, name);
}

/** @param {any} counts */
export function lag(counts) {
  const ms = Number(counts.lagMs ?? 0);
  return h(
    "span",
    { className: ms > 5000 && !counts.paused ? "warn" : "" },
    ms ? duration(ms) : "–",
  );
}

/** @param {any} counts */
export function dead(counts) {
  return h("span", { className: counts.dead ? "bad" : "" }, count(counts.dead));
}

/** The counts of one queue, or of all. @param {any} counts */
export function tiles(counts) {
  const values = {
    Scheduled: count(counts.scheduled),
    Ready: count(counts.ready),
    Leased: count(counts.leased),
    Dead: dead(counts),
    Lag: lag(counts),
  };
  return Object.entries(values).map(([label, value]) =>
    h("div", { className: "card" }, h("span", { className: "faint" }, label), h("b", {}, value)),
  );
}

/** A link to a queue, or to one of its jobs. @param {{queue: string, job?: string}} place */
export function link(place) {
  const name = place.job ?? place.queue;
  return h("a", { href: `#${new URLSearchParams(place)}`, title: name }, h("bdi", {}, name));
}
