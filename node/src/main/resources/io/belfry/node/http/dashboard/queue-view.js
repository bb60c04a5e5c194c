// One queue: its counts, and a page of its jobs.

import { retryDead, setPaused } from "./actions.js";
import { call } from "./api.js";
import { actionButton, empty, fill, h, quoted, table } from "./dom.js";
import { count, link, state, tiles, time } from "./format.js";

const PAGE = 50;

/** @param {string} queue @param {() => void} refresh @returns {import("./app.js").View} */
export function queueView(queue, refresh) {
  let deadJobs = 0;
  let nextToken = "";
  /** The token of each page up to the one that is shown. */
  let tokens = [""];
  const turnTo = (/** @type {string[]} */ pages) => {
    tokens = pages;
    next.disabled = previous.disabled = true;
    refresh();
  };

  const paused = h("span", { className: "tag warn", hidden: true }, "paused");
  const retry = actionButton("Retry dead jobs", () => retryDead(queue, deadJobs), refresh);
  const pause = actionButton("Pause", () => setPaused(queue, true), refresh);
  const resume = actionButton("Resume", () => setPaused(queue, false), refresh);
  const totals = h("div", { className: "tiles" });
  const prefix = h("input", {
    type: "search",
    id: "id-prefix",
    placeholder: "Id begins with",
    ariaLabel: "Id begins with",
    oninput: () => turnTo([""]),
  });
  const states = h(
    "select",
    { id: "state", ariaLabel: "State", onchange: () => turnTo([""]) },
    h("option", { value: "JOB_STATE_UNSPECIFIED" }, "Any state"),
    ...["Scheduled", "Ready", "Leased", "Dead"].map((name) =>
      h("option", { value: `JOB_STATE_${name.toUpperCase()}` }, name),
    ),
  );
  const previous = h(
    "button",
    { type: "button", disabled: true, onclick: () => turnTo(tokens.slice(0, -1)) },
    "Previous",
  );
  const next = h(
    "button",
    { type: "button", disabled: true, onclick: () => turnTo([...tokens, nextToken]) },
    "Next",
  );
  const list = h("div", { id: "jobs" }, empty("Loading…"));

  return {
    elements: [
      h(
        "div",
        { className: "row" },
        h("h1", {}, h("a", { href: "#" }, "Queues"), " / ", quoted(queue), paused),
        retry,
        pause,
        resume,
      ),
      totals,
      h(
        "section",
        { className: "card" },
        h(
          "div",
          { className: "row" },
          h("h2", {}, "Unfinished jobs"),
          prefix,
          states,
          previous,
          next,
        ),
        list,
      ),
    ],
    overviewRequest: () => ({ selected: queue, limit: 1 }),
    async show({ selected }) {
      deadJobs = Number(selected?.dead ?? 0);
      retry.hidden = !deadJobs;
      pause.hidden = !selected || selected.paused;
      resume.hidden = paused.hidden = !selected?.paused;
      fill(totals, ...(selected ? tiles(selected) : []));
      const asked = tokens;
      const request = {
        queue,
        state: states.value,
        idPrefix: prefix.value,
        pageSize: PAGE,
        pageToken: asked.at(-1),
      };
      const page = await call("belfry.v1.Scheduler/ListJobs", request);
      if (asked !== tokens) return;
      nextToken = page.nextPageToken ?? "";
      previous.disabled = tokens.length === 1;
      next.disabled = !nextToken;
      if (page.jobs) fill(list, jobTable(page.jobs));
      else if (!selected) fill(list, empty("There is no such queue."));
      else if (nextToken) fill(list, empty("None on this page. Next looks further."));
      else if (tokens.length > 1) fill(list, empty("No more jobs."));
      else if (prefix.value)
        fill(
          list,
          empty(
            "No unfinished job matches. Look up a finished one: ",
            link({ queue, job: prefix.value }),
          ),
        );
      else fill(list, empty("No such jobs."));
    },
  };
}

/** @param {any[]} jobs */
function jobTable(jobs) {
  const rows = jobs.map((job) => [
    link({ queue: job.queue, job: job.id }),
    state(job.state),
    time(job.dueTime),
    count(job.attempts),
    quoted(job.lastError ?? ""),
  ]);
  return table(["Id", "State", "Due", "Attempts", "Last error"], rows);
}
