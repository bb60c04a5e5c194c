package io.belfry.node.store;

import com.google.common.collect.Ordering;
import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Lane;
import io.belfry.node.model.TimeKey;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Lists the unfinished jobs in time or id order, from their rows and the write cache together. */
public final class JobScans {
  private static final Comparator<JobRecord> BY_TIME = Comparator.comparing(TimeKey::of);
  private static final Comparator<JobRecord> BY_ID =
      Comparator.comparing(JobRecord::getId, Keys::compareNames);

  /** No job with this prefix comes before this id, so a scan can skip the tombstones there. */
  record PrefixStart(String prefix, String id) {}

  /**
   * The first jobs of a range. Among many tombstones it ends early, with too few jobs or none.
   * Replicas differ in those, so it is not for the engine.
   *
   * @param last a record whose place is the last that it covers, or null if it covers the whole
   *     range. If it ended early, that job may have moved or finished since.
   */
  public record Page(List<JobRecord> jobs, @Nullable JobRecord last) {
    private static final Page EMPTY = new Page(List.of(), null);

    /** A full page ends at its last job, and any other where the scan of the rows did. */
    private static Page of(List<JobRecord> jobs, int limit, Page rows) {
      return new Page(jobs, jobs.size() < limit ? rows.last() : jobs.get(limit - 1));
    }
  }

  private final Database database;
  private final WriteCache changes;

  JobScans(Database database, WriteCache changes) {
    this.database = database;
    this.changes = changes;
  }

  /** The first jobs of a lane from one place up to, but not including, another. */
  public Page pageInTimeOrder(
      StoredQueue queue, Lane lane, TimeKey from, TimeKey until, int limit) {
    if (!from.isBefore(until) || queue.count(lane) == 0) {
      return Page.EMPTY;
    }
    KeyRange range =
        new KeyRange(Keys.time(queue.number(), lane, from), Keys.time(queue.number(), lane, until));
    Page written = scan(queue, Table.TIMES, range, limit, /* mayStopEarly= */ true);
    JobRecord last = written.last();
    TimeKey end = last == null ? until : TimeKey.of(last).next();
    List<JobRecord> found =
        merge(
            written.jobs(), queue.slots.first(lane, from, end, limit), id -> true, BY_TIME, limit);
    return Page.of(found, limit, written);
  }

  /** The first jobs, in id order, whose ids have a prefix and are not before {@code fromId}. */
  public Page pageInIdOrder(StoredQueue queue, String prefix, String fromId, int limit) {
    return inIdOrder(queue, prefix, fromId, limit, /* mayStopEarly= */ true);
  }

  /** The same, but it never ends early. */
  public List<JobRecord> inIdOrder(StoredQueue queue, String prefix, String fromId, int limit) {
    return inIdOrder(queue, prefix, fromId, limit, /* mayStopEarly= */ false).jobs();
  }

  private Page inIdOrder(
      StoredQueue queue, String prefix, String fromId, int limit, boolean mayStopEarly) {
    PrefixStart known = queue.prefixStart;
    String first = known != null && known.prefix().equals(prefix) ? known.id() : prefix;
    boolean fromFirst = Keys.compareNames(fromId, first) <= 0;
    String start = fromFirst ? first : fromId;
    if (!start.startsWith(prefix)) {
      return Page.EMPTY;
    }
    KeyRange range =
        new KeyRange(
            Keys.id(queue.number(), start),
            KeyRange.withPrefix(Keys.id(queue.number(), prefix)).end());
    Page written = scan(queue, Table.IDS, range, limit, mayStopEarly);
    JobRecord last = written.last();
    List<JobRecord> found =
        merge(
            written.jobs(),
            queue.idOrder.withPrefix(changes.slots, queue.slots, prefix),
            id ->
                Keys.compareNames(id, start) >= 0
                    && (last == null || Keys.compareNames(id, last.getId()) <= 0),
            BY_ID,
            limit);
    JobRecord earliest = found.isEmpty() ? last : found.get(0);
    if (fromFirst && earliest != null && (last != null || found.size() == limit)) {
      queue.prefixStart = new PrefixStart(prefix, earliest.getId());
    }
    return Page.of(found, limit, written);
  }

  /** The first jobs of a range whose rows are right. The cache bounds how many it passes over. */
  private Page scan(
      StoredQueue queue, Table table, KeyRange range, int limit, boolean mayStopEarly) {
    List<JobRecord> found = new ArrayList<>();
    @Nullable JobRecord[] last = {null};
    if (queue.jobsOnDisk > 0) {
      try (TombstoneBudget budget = mayStopEarly ? database.tombstoneBudget() : null) {
        database.scan(
            table,
            range,
            row -> {
              JobRecord job = Database.parse(JobRecord.parser(), row.value());
              if (changes.find(queue, job.getId()) == Arena.NONE) {
                found.add(job);
              }
              if (found.size() == limit || (budget != null && budget.isSpent())) {
                last[0] = job;
              }
              return last[0] == null;
            });
      }
    }
    return new Page(found, last[0]);
  }

  /** Adds the wanted jobs of some slots to those that a scan found, and keeps the first. */
  private List<JobRecord> merge(
      List<JobRecord> found,
      long[] slots,
      Predicate<String> isWanted,
      Comparator<JobRecord> order,
      int limit) {
    int scanned = found.size();
    // Jobs mostly come due in the order they came, so this leaves the second sort little to do.
    Arrays.sort(slots);
    for (long slot : slots) {
      String id = changes.slots.id(slot);
      JobRecord job = isWanted.test(id) ? changes.slots.job(slot, id) : null;
      if (job != null) {
        found.add(job);
      }
    }
    if (found.size() > 2L * limit) {
      return Ordering.from(order).leastOf(found, limit);
    }
    if (found.size() > scanned) {
      found.sort(order);
    }
    return found.size() > limit ? found.subList(0, limit) : found;
  }
}
