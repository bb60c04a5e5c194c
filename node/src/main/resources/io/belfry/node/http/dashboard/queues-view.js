// The first page: totals, charts and queues. The leader filters and sorts, and sends one screenful.

import { chart } from "./chart.js";
import { empty, fill, h, table } from "./dom.js";
import { count, dead, duration, lag, link, tiles } from "./format.js";

const PAGE = 100;
const MOST = 1000;

/** @param {import("./activity.js").Activity} activity @param {() => void} refresh @returns {import("./app.js").View} */
export function queuesView(activity, refresh) {
  let limit = PAGE;
  const totals = h("div", { className: "tiles" });
  const charts = h("div", { className: "charts" });
  const heading = h("h2", {}, "Queues");
  const filter = h("input", {
    type: "search",
    id: "queue-filter",
    placeholder: "Filter by name",
    ariaLabel: "Filter by name",
    oninput: refresh,
  });
  const order = h(
    "select",
    { ariaLabel: "Order", onchange: refresh },
    h("option", { value: "ORDER_UNSPECIFIED" }, "By name"),
    h("option", { value: "ORDER_TROUBLE" }, "Most lag first"),
  );
  const list = h("div", { id: "queues" }, empty("Loading…"));
  const more = h("button", { type: "button", hidden: true }, "Show more");
  more.addEventListener("click", () => {
    limit = Math.min(MOST, limit + PAGE);
    refresh();
  });

  return {
    elements: [
      totals,
      charts,
      h(
        "section",
        { className: "card" },
        h("div", { className: "row" }, heading, filter, order),
        list,
        more,
      ),
    ],
    overviewRequest: () => ({ nameContains: filter.value, order: order.value, limit }),
    async show(overview) {
      const queues = overview.queues ?? [];
      fill(totals, ...tiles(overview.total));
      fill(charts, ...(overview.activity ? activityCharts(activity) : []));
      const partial = queues.length < overview.queueCount ? `${count(queues.length)} of ` : "";
      heading.textContent = `Queues (${partial}${count(overview.queueCount)})`;
      more.hidden = limit === MOST || queues.length >= (overview.matchCount ?? 0);
      fill(list, queues.length ? queueTable(queues) : nothing(overview));
    },
  };
}

/** @param {import("./activity.js").Activity} activity */
function activityCharts({ points }) {
  return [
    chart(
      "Jobs a second",
      ["scheduled", "delivered", "acked"],
      points.map(({ at, rates }) => ({ at, values: rates })),
      count,
    ),
    chart(
      "Lateness, at most",
      ["median", "99%"],
      points.map(({ at, lateness }) => ({ at, values: lateness })),
      duration,
    ),
  ];
}

/** @param {any[]} queues */
function queueTable(queues) {
  const rows = queues.map((queue) => [
    h(
      "span",
      {},
      link({ queue: queue.name }),
      queue.paused ? h("span", { className: "tag warn" }, "paused") : "",
    ),
    count(queue.scheduled),
    count(queue.ready),
    count(queue.leased),
    dead(queue),
    lag(queue),
  ]);
  return table(["Name", "Scheduled", "Ready", "Leased", "Dead", "Lag"], rows, "counts");
}

/** @param {any} overview */
function nothing(overview) {
  return overview.queueCount
    ? empty("No queue has that in its name.")
    : empty(
        "No queues yet. The first job makes one: ",
        h("code", {}, 'belfry schedule orders "close order 42" --in 30m'),
      );
}
