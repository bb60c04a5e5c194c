// Turns the leader's running counts into rates and percentiles for the last two minutes.

export const WINDOW_MS = 120000;

/** @typedef {{at: number, rates: number[], lateness: number[]}} Point */

export class Activity {
  /** @type {Point[]} */
  points = [];

  /** @type {{at: number, term: string, counts: any} | undefined} */
  #last;

  /** Counts of different terms may be different nodes', so they leave a gap. @param {string} term @param {any} counts */
  add(term, counts) {
    const at = Date.now();
    const last = this.#last;
    if (last && at - last.at < 500) return;
    this.#last = { at, term, counts };
    if (!last) return;
    const comparable = last.term === term && at - last.at < WINDOW_MS;
    const rates = ["scheduled", "delivered", "acked"].map(
      (name) => (((counts[name] ?? 0) - (last.counts[name] ?? 0)) * 1000) / (at - last.at),
    );
    const buckets = counts.latenessCounts.map(
      (/** @type {string} */ total, /** @type {number} */ i) =>
        Number(total) - last.counts.latenessCounts[i],
    );
    const lateness = [0.5, 0.99].map((share) =>
      percentileMs(share, buckets, counts.latenessBoundsSeconds),
    );
    this.points = this.points.filter((point) => at - point.at < WINDOW_MS);
    this.points.push(comparable ? { at, rates, lateness } : { at, rates: [], lateness: [] });
  }
}

/** The bound of the bucket that holds it. @param {number} share @param {number[]} buckets @param {number[]} bounds */
function percentileMs(share, buckets, bounds) {
  let left = share * buckets.reduce((sum, count) => sum + count, 0);
  if (left <= 0) return Number.NaN;
  const index = buckets.findIndex((count) => {
    left -= count;
    return left <= 0;
  });
  return 1000 * bounds[Math.min(index, bounds.length - 1)];
}
