// What the buttons do. Each returns what to tell the user, or "" if they thought better of it.

import { CallError, call } from "./api.js";
import { count } from "./format.js";

const AT_ONCE = 20;

/** @type {Record<string, string>} */
const CANCEL_OUTCOMES = {
  OUTCOME_CANCELLED: "Cancelled. No consumer has had this job.",
  OUTCOME_CANCELLED_AFTER_DELIVERY: "Cancelled, but a consumer has had this job.",
  OUTCOME_ALREADY_DONE: "Too late: the job is done.",
  OUTCOME_NOT_FOUND: "There is no such job.",
};

/** @param {string} queue @param {string} id */
export async function fireNow(queue, id) {
  await call("belfry.v1.Scheduler/Reschedule", { queue, id, delay: "0s" });
  return "The job is due now.";
}

/** @param {string} queue @param {string} id */
export async function cancel(queue, id) {
  if (!confirm(`Cancel ${id}? Its payload will be gone for good.`)) return "";
  const { results } = await call("belfry.v1.Scheduler/Cancel", { queue, ids: [id] });
  return CANCEL_OUTCOMES[results[0].outcome];
}

/** @param {string} name @param {boolean} paused */
export async function setPaused(name, paused) {
  await call("belfry.v1.Admin/UpdateQueue", { name, settings: { paused } });
  return paused ? "Paused. The queue still accepts jobs." : "Resumed.";
}

/** Stops after so many, since jobs that die again join the end of the list. @param {string} queue @param {number} dead */
export async function retryDead(queue, dead) {
  if (!confirm(`Make ${count(dead)} dead jobs due now?`)) return "";
  let retried = 0;
  let pageToken = "";
  try {
    for (let left = dead; left > 0; ) {
      const page = await call("belfry.v1.Scheduler/ListJobs", {
        queue,
        state: "JOB_STATE_DEAD",
        pageSize: Math.min(left, AT_ONCE),
        pageToken,
      });
      const jobs = page.jobs ?? [];
      for (const job of jobs) retried += await retry(queue, job.id);
      pageToken = page.nextPageToken;
      left = pageToken ? left - jobs.length : 0;
    }
  } catch (error) {
    return `Stopped after ${count(retried)} jobs: ${/** @type {Error} */ (error).message}`;
  }
  return `Retried ${count(retried)} dead jobs.`;
}

/** Someone else may have dealt with it first. @param {string} queue @param {string} id */
async function retry(queue, id) {
  try {
    await fireNow(queue, id);
    return 1;
  } catch (error) {
    if (error instanceof CallError && ["not_found", "failed_precondition"].includes(error.code))
      return 0;
    throw error;
  }
}
