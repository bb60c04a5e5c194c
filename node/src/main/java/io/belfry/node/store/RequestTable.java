package io.belfry.node.store;

import io.belfry.node.model.Counters;
import io.belfry.node.model.Remembered;
import org.jspecify.annotations.Nullable;

/**
 * The first answer to each request id, in two generations. No time is stored: the leader starts a
 * new generation by its monotonic clock, so no step of the wall clock can make it forget early.
 */
public final class RequestTable {
  private final Rows rows;
  private final Counters.Builder counters;

  RequestTable(Rows rows, Counters.Builder counters) {
    this.rows = rows;
    this.counters = counters;
  }

  public @Nullable Remembered find(int operation, String queue, String requestId) {
    byte[] row = rows.get(Table.REQUESTS, Keys.request(generation(), operation, queue, requestId));
    if (row == null && counters.getPreviousRequests() > 0) {
      row = rows.get(Table.REQUESTS, Keys.request(generation() - 1, operation, queue, requestId));
    }
    return row == null ? null : Database.parse(Remembered.parser(), row);
  }

  public void put(int operation, String queue, String requestId, Remembered answer) {
    byte[] key = Keys.request(generation(), operation, queue, requestId);
    rows.set(Table.REQUESTS, key, answer.toByteArray());
    counters.setCurrentRequests(counters.getCurrentRequests() + 1);
  }

  public long generation() {
    return counters.getRequestGeneration();
  }

  public boolean isEmpty() {
    return counters.getCurrentRequests() == 0 && counters.getPreviousRequests() == 0;
  }

  /** Forgets the previous generation, and closes the current one. */
  public void startGeneration() {
    if (counters.getPreviousRequests() > 0) {
      rows.abandon(Table.REQUESTS, Keys.under(generation() - 1));
    }
    counters
        .setRequestGeneration(generation() + 1)
        .setPreviousRequests(counters.getCurrentRequests())
        .setCurrentRequests(0);
  }
}
