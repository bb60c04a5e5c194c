// Picks the view that the address names, and keeps it up to date.

import { Activity } from "./activity.js";
import { CallError, call, problem, token } from "./api.js";
import { byId, fill, h } from "./dom.js";
import { count } from "./format.js";
import { jobView } from "./job-view.js";
import { queueView } from "./queue-view.js";
import { queuesView } from "./queues-view.js";

/**
 * @typedef {object} View
 * @property {Node[]} elements
 * @property {() => object | undefined} overviewRequest what it wants of the leader's overview, if any
 * @property {(overview: any) => Promise<void>} show
 */

const INTERVAL_MS = 2000;

/** A cluster that is slow to sum up is asked less often. */
const REST_PER_WORK = 5;

const activity = new Activity();
let view = pickView();
let timer = 0;
let running = false;
let wanted = false;
/** @type {Record<string, number>} */
let replicaLag = {};

function pickView() {
  const place = new URLSearchParams(location.hash.slice(1));
  const [queue, job] = [place.get("queue"), place.get("job")];
  const picked = !queue
    ? queuesView(activity, refresh)
    : job
      ? jobView(queue, job, refresh)
      : queueView(queue, refresh);
  byId("view").replaceChildren(...picked.elements);
  return picked;
}

/** Updates the page now, or as soon as the update under way is over. */
async function refresh() {
  wanted = true;
  if (running) return;
  running = true;
  clearTimeout(timer);
  let tookMs = 0;
  while (wanted && !document.hidden) {
    wanted = false;
    const startMs = performance.now();
    await update(view).then(showTrouble, fail);
    tookMs = performance.now() - startMs;
  }
  running = false;
  timer = setTimeout(
    refresh,
    Math.min(Math.max(INTERVAL_MS, REST_PER_WORK * tookMs), 5 * INTERVAL_MS),
  );
}

/** Returns what is wrong, or "". @param {View} shown */
async function update(shown) {
  const [cluster, reason] = await Promise.all([call("belfry.v1.Admin/GetCluster", {}), problem()]);
  askForToken(false);
  showMembers(cluster);
  byId("view").classList.toggle("stale", !cluster.leaderId);
  if (!cluster.leaderId)
    return `No leader. No job fires, and none is lost. ${cluster.nodeId} says: ${reason}`;
  const request = shown.overviewRequest();
  const overview = request && (await call("belfry.node.Overviews/GetOverview", request));
  if (overview?.activity) activity.add(cluster.term, overview.activity);
  replicaLag = overview?.activity?.replicaLag ?? {};
  await shown.show(overview);
  return reason && `${cluster.nodeId} is not ready: ${reason}`;
}

/** @param {Error} error */
function fail(error) {
  const refused = error instanceof CallError && error.code === "unauthenticated";
  askForToken(refused);
  byId("view").classList.add("stale");
  showTrouble(refused && !token.get() ? "" : error.message);
}

/** @param {string} text */
function showTrouble(text) {
  byId("trouble").hidden = !text;
  fill(byId("trouble"), new Text(text));
}

/** @param {boolean} ask */
function askForToken(ask) {
  byId("sign-in").hidden = !ask;
  byId("sign-out").hidden = ask || !token.get();
  byId("view").style.display = ask ? "none" : "";
}

/** @param {any} cluster */
function showMembers(cluster) {
  const items = (cluster.members ?? []).map(
    (/** @type {{id: string, address: string}} */ { id, address }) => {
      const leads = id === cluster.leaderId;
      const behind =
        replicaLag[id] > 100
          ? h("span", { className: "warn" }, ` ${count(replicaLag[id])} behind`)
          : "";
      const role = leads ? h("span", { className: "good" }, " leader") : behind;
      const place = id === cluster.nodeId ? `${address} (this node)` : address;
      return h(
        "li",
        { className: leads ? "leader" : "" },
        h("b", {}, id),
        role,
        h("small", {}, place),
      );
    },
  );
  fill(byId("members"), ...items);
}

addEventListener("hashchange", () => {
  view = pickView();
  refresh();
});
document.addEventListener("visibilitychange", refresh);
byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  const field = /** @type {HTMLInputElement} */ (byId("token"));
  token.set(field.value.trim());
  field.value = "";
  refresh();
});
byId("sign-out").addEventListener("click", () => {
  token.set("");
  location.reload();
});
refresh();
