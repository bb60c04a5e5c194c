package io.belfry.node.store;

import io.belfry.node.model.Counters;
import io.belfry.node.model.Remembered;
import io.belfry.node.model.Reply;
import org.jspecify.annotations.Nullable;

/**
 * The first answer to each request id, in two generations. No time is stored: the leader starts a
 * new generation by its monotonic clock, so no step of the wall clock can make it forget early.
 *
 * <p>Nearly every request id is new, and a {@link Bloom} filter for each generation says so without
 * RocksDB. The filters are never stored, so a generation that had ids at the start goes without.
 */
public final class RequestTable {
  /**
   * Request ids come in no order, so compaction rewrites their rows again and again. A longer
   * answer, such as the leases of a poll, is kept apart and written once.
   */
  private static final int MAX_INLINE_BYTES = 256;

  private static final Remembered FORGOTTEN = Remembered.getDefaultInstance();

  private final Rows rows;
  private final Counters.Builder counters;
  private final long filterBytes;
  private @Nullable Bloom currentKeys;
  private @Nullable Bloom previousKeys;

  RequestTable(Rows rows, Counters.Builder counters, long filterBytes) {
    this.rows = rows;
    this.counters = counters;
    this.filterBytes = filterBytes;
    this.currentKeys = counters.getCurrentRequests() == 0 ? new Bloom(filterBytes) : null;
  }

  public @Nullable Remembered find(int operation, String queue, String requestId) {
    Remembered first = find(generation(), operation, queue, requestId);
    if (first == null && counters.getPreviousRequests() > 0) {
      first = find(generation() - 1, operation, queue, requestId);
    }
    return first == null || first.equals(FORGOTTEN) ? null : first;
  }

  private @Nullable Remembered find(
      long generation, int operation, String queue, String requestId) {
    byte[] key = Keys.request(generation, operation, queue, requestId);
    Bloom keys = generation == generation() ? currentKeys : previousKeys;
    byte[] row = keys == null || keys.mayHave(key) ? rows.get(Table.REQUESTS, key) : null;
    Remembered first = row == null ? null : Database.parse(Remembered.parser(), row);
    if (first == null || !first.hasAnswerNumber()) {
      return first;
    }
    byte[] reply = rows.get(Table.ANSWERS, Keys.answer(generation, first.getAnswerNumber()));
    if (reply == null) {
      throw new StoreException("answer " + first.getAnswerNumber() + " is missing");
    }
    return first.toBuilder().setReply(Database.parse(Reply.parser(), reply)).build();
  }

  public void put(int operation, String queue, String requestId, Remembered answer) {
    long number = counters.getCurrentRequests();
    Remembered row = answer;
    if (answer.getSerializedSize() > MAX_INLINE_BYTES) {
      rows.set(Table.ANSWERS, Keys.answer(generation(), number), answer.getReply().toByteArray());
      row = answer.toBuilder().setAnswerNumber(number).build();
    }
    byte[] key = Keys.request(generation(), operation, queue, requestId);
    rows.set(Table.REQUESTS, key, row.toByteArray());
    if (currentKeys != null) {
      currentKeys.add(key);
    }
    counters.setCurrentRequests(number + 1);
  }

  /** Makes a request id new again, with a row that hides its answer in either generation. */
  public void forget(int operation, String queue, String requestId) {
    put(operation, queue, requestId, FORGOTTEN);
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
      rows.abandon(Table.ANSWERS, Keys.under(generation() - 1));
    }
    counters
        .setRequestGeneration(generation() + 1)
        .setPreviousRequests(counters.getCurrentRequests())
        .setCurrentRequests(0);
    previousKeys = currentKeys;
    currentKeys = new Bloom(filterBytes);
  }
}
