package io.belfry.node.store;

import io.belfry.node.model.Counters;
import io.belfry.node.model.FinishedRecord;
import io.belfry.node.model.Generation;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The finished ids that a queue still remembers.
 *
 * <p>They are filed in generations, each open for half the retention. A generation is dropped whole
 * once its last id is past the retention, so forgetting costs nothing for each id. The price is
 * that an id may be kept half as long again, and that a look-up tries up to four generations.
 *
 * <p>An id that is used again keeps its old row. The unfinished job, and then the newer row, hide
 * it.
 */
public final class FinishedTable {
  private static final long MIN_SPAN_MS = 1_000;

  /** Reached only while sweeps are held up, and then the newest generation stays open. */
  private static final int MAX_GENERATIONS = 8;

  /** A generation that is further ahead than this was filed under a clock that has stepped back. */
  private static final long MAX_LEAD_MS = 60_000;

  private final FinishedRows rows;
  private final Counters.Builder counters;

  FinishedTable(FinishedRows rows, Counters.Builder counters) {
    this.rows = rows;
    this.counters = counters;
  }

  public @Nullable FinishedRecord find(StoredQueue queue, String id) {
    for (int i = queue.generations.size() - 1; i >= 0; i--) {
      long generation = queue.generations.get(i).getNumber();
      byte[] row = rows.get(queue.number(), generation, id);
      if (row != null) {
        return Database.parse(FinishedRecord.parser(), row);
      }
    }
    return null;
  }

  public void put(StoredQueue queue, String id, FinishedRecord record, long nowMs) {
    List<Generation> generations = queue.generations;
    if (generations.isEmpty()
        || (generations.size() < MAX_GENERATIONS
            && Math.abs(nowMs - generations.get(generations.size() - 1).getOpenTimeMs())
                >= spanMs(queue))) {
      long number = counters.setLastNumber(counters.getLastNumber() + 1).getLastNumber();
      generations.add(
          Generation.newBuilder()
              .setNumber(number)
              .setOpenTimeMs(nowMs)
              .setLastFinishTimeMs(nowMs)
              .build());
    }
    int newest = generations.size() - 1;
    Generation open = generations.get(newest);
    if (open.getLastFinishTimeMs() < nowMs) {
      generations.set(newest, open.toBuilder().setLastFinishTimeMs(nowMs).build());
    }
    rows.put(queue.number(), open.getNumber(), id, record.toByteArray());
  }

  /** When {@link #sweep} will next have something to do, or {@link Long#MAX_VALUE}. */
  public long sweepTimeMs(StoredQueue queue, long nowMs) {
    if (queue.generations.isEmpty()) {
      return Long.MAX_VALUE;
    }
    Generation oldest = queue.generations.get(0);
    return isAhead(oldest, nowMs) ? nowMs : expiryTimeMs(queue, oldest);
  }

  /** Forgets the generations that are past the retention. */
  public void sweep(StoredQueue queue, long nowMs) {
    // One that is stamped a year ahead would otherwise hold up those behind it for a year.
    queue.generations.replaceAll(
        generation ->
            isAhead(generation, nowMs)
                ? generation.toBuilder().setOpenTimeMs(nowMs).setLastFinishTimeMs(nowMs).build()
                : generation);
    while (!queue.generations.isEmpty() && expiryTimeMs(queue, queue.generations.get(0)) <= nowMs) {
      rows.forget(queue.number(), queue.generations.remove(0).getNumber());
    }
  }

  private static boolean isAhead(Generation generation, long nowMs) {
    return generation.getLastFinishTimeMs() > nowMs + MAX_LEAD_MS;
  }

  private static long expiryTimeMs(StoredQueue queue, Generation generation) {
    // Finish times are rounded down, hence the extra millisecond.
    return Math.max(
        generation.getLastFinishTimeMs() + 1 + queue.policy().getRetentionMs(),
        generation.getOpenTimeMs() + spanMs(queue));
  }

  private static long spanMs(StoredQueue queue) {
    return Math.max(MIN_SPAN_MS, queue.policy().getRetentionMs() / 2);
  }
}
