package io.belfry.node.dispatch;

import io.belfry.node.model.JobRecord;
import io.belfry.node.model.TimeKey;
import io.belfry.node.store.JobScans.Page;

/**
 * Counts the ready jobs of a queue that has more than its window holds. A cursor walks the due
 * index behind the present, a page at a time, and changes before the cursor adjust the count.
 */
final class ReadyCount {
  private static final long STEP_MS = 10;
  private static final long REST_MS = 1_000;

  private final Windows owner;
  private final Window window;
  private final Alarm alarm;
  private TimeKey cursor = TimeKey.FIRST;
  private long beforeCursor;
  private long nextStepMs = Long.MIN_VALUE;

  ReadyCount(Windows owner, Window window) {
    this.owner = owner;
    this.window = window;
    this.alarm = Alarm.of(() -> owner.later(window));
  }

  long count() {
    return beforeCursor;
  }

  void adjust(TimeKey key, int jobs) {
    if (key.isBefore(cursor)) {
      beforeCursor += jobs;
    }
  }

  void plan() {
    long edgeMs = window.edge().timeMs();
    if (edgeMs != Long.MAX_VALUE && beforeCursor < window.queue.count(window.lane)) {
      owner.set(alarm, Math.max(edgeMs, nextStepMs));
    } else {
      owner.clear(alarm);
    }
  }

  /** Counts a page further if it is time to, and returns roughly how many rows that took. */
  int step() {
    long nowMs = owner.nowMs();
    if (nowMs < Math.max(window.edge().timeMs(), nextStepMs)) {
      return 0;
    }
    if (cursor.isBefore(window.edge())) {
      cursor = window.edge();
      beforeCursor = window.countBeforeEdge();
    }
    TimeKey present = TimeKey.at(nowMs + 1);
    int limit = owner.maxPageSize();
    Page page = owner.scans().pageInTimeOrder(window.queue, window.lane, cursor, present, limit);
    int jobs = page.jobs().size();
    JobRecord last = page.last();
    beforeCursor += jobs;
    cursor = last == null ? present : TimeKey.of(last).next();
    nextStepMs = nowMs + (last == null ? REST_MS : STEP_MS);
    return last == null ? jobs : limit;
  }
}
