// One job in full.

import { cancel, fireNow } from "./actions.js";
import { CallError, call } from "./api.js";
import { actionButton, empty, fill, h, quoted } from "./dom.js";
import { count, link, state, time } from "./format.js";

/** @param {string} queue @param {string} id @param {() => void} refresh @returns {import("./app.js").View} */
export function jobView(queue, id, refresh) {
  const fire = actionButton("Fire now", () => fireNow(queue, id), refresh);
  const retry = actionButton("Retry", () => fireNow(queue, id), refresh);
  const stop = actionButton("Cancel", () => cancel(queue, id), refresh);
  const details = h("div", { id: "job", className: "stack" }, empty("Loading…"));
  const title = h(
    "h1",
    {},
    h("a", { href: "#" }, "Queues"),
    " / ",
    link({ queue }),
    " / ",
    quoted(id),
  );

  return {
    elements: [h("div", { className: "row" }, title, fire, retry, stop), details],
    overviewRequest: () => undefined,
    async show() {
      const job = await find(queue, id);
      fire.hidden = job?.state !== "JOB_STATE_SCHEDULED";
      retry.hidden = job?.state !== "JOB_STATE_DEAD";
      stop.hidden = !job || isFinished(job);
      fill(
        details,
        ...(job ? cards(job) : [empty("There is no such job, or it finished long ago.")]),
      );
    },
  };
}

/** @param {string} queue @param {string} id */
async function find(queue, id) {
  try {
    return (await call("belfry.v1.Scheduler/GetJob", { queue, id })).job;
  } catch (error) {
    if (error instanceof CallError && error.code === "not_found") return undefined;
    throw error;
  }
}

/** @param {any} job */
function isFinished(job) {
  return ["JOB_STATE_DONE", "JOB_STATE_CANCELLED"].includes(job.state);
}

/** @param {any} job */
function cards(job) {
  const facts = {
    State: state(job.state),
    Due: job.dueTime && time(job.dueTime),
    Created: job.createTime && time(job.createTime),
    Attempts: count(job.attempts),
    Repeats:
      job.repeat &&
      quoted(
        Object.entries(job.repeat)
          .map((pair) => pair.join(": "))
          .join(", "),
      ),
    Occurrence: job.occurrenceTime && time(job.occurrenceTime),
    Complete: job.parts && (job.complete ? "yes" : "no"),
    "Last error": job.lastError && quoted(job.lastError),
  };
  const all = [card("Job", pairs(Object.entries(facts).filter(([, value]) => value)))];
  if (job.headers) all.push(card("Headers", pairs(Object.entries(job.headers))));
  if (job.parts) {
    all.push(
      card("Parts", pairs(Object.entries(job.parts).map(([name, part]) => [name, bytes(part)]))),
    );
  } else {
    all.push(
      card(
        "Payload",
        isFinished(job) ? empty("A finished job keeps no payload.") : bytes(job.payload ?? ""),
      ),
    );
  }
  return all;
}

/** @param {string} title @param {Node} content */
function card(title, content) {
  return h("section", { className: "card" }, h("h2", {}, title), content);
}

/** @param {[string, Node | string][]} entries */
function pairs(entries) {
  return h(
    "dl",
    {},
    ...entries.flatMap(([name, value]) => [h("dt", {}, quoted(name)), h("dd", {}, value)]),
  );
}

/** As text if it is text, else as it came. @param {string} base64 */
function bytes(base64) {
  const raw = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const text = new TextDecoder().decode(raw);
  const binary = /[^\P{Cc}\t\r\n]|\uFFFD/u.test(text);
  const size = `${count(raw.length)} bytes${binary ? ", shown in Base64" : ""}`;
  return h("div", {}, h("div", { className: "faint" }, size), h("pre", {}, binary ? base64 : text));
}
