package io.belfry.node.store;

import com.google.common.collect.Iterables;
import io.belfry.node.model.Counters;
import io.belfry.node.model.Policy;
import io.belfry.node.model.QueueRecord;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The queues, by name. Their rows are brought up to date only for a checkpoint. */
public final class QueueTable {
  private final NavigableMap<String, StoredQueue> queues = new TreeMap<>(Keys::compareNames);
  private final Rows rows;
  private final WriteCache cache;
  private final FinishedRows finished;
  private final Counters.Builder counters;

  QueueTable(
      Database database,
      Rows rows,
      WriteCache cache,
      FinishedRows finished,
      Counters.Builder counters) {
    this.finished = finished;
    this.rows = rows;
    this.cache = cache;
    this.counters = counters;
    database.scan(
        Table.CATALOG,
        KeyRange.withPrefix(Keys.queue("")),
        row -> {
          QueueRecord record = Database.parse(QueueRecord.parser(), row.value());
          StoredQueue queue = new StoredQueue(Keys.queueName(row.key()), record);
          queue.saved = record;
          queues.put(queue.name(), queue);
          return true;
        });
  }

  public @Nullable StoredQueue find(String name) {
    return queues.get(name);
  }

  public int size() {
    return queues.size();
  }

  /** A view of the queues whose names follow this one, in name order. */
  public Collection<StoredQueue> after(String name) {
    return Collections.unmodifiableCollection(queues.tailMap(name, false).values());
  }

  /** The first few of those. A stream would begin by counting them all. */
  public Iterable<StoredQueue> page(String after, int limit) {
    return Iterables.limit(after(after), limit);
  }

  public StoredQueue create(String name, Policy policy) {
    long number = counters.setLastNumber(counters.getLastNumber() + 1).getLastNumber();
    StoredQueue queue =
        new StoredQueue(name, QueueRecord.newBuilder().setNumber(number).setPolicy(policy).build());
    queues.put(name, queue);
    return queue;
  }

  public void setPolicy(StoredQueue queue, Policy policy) {
    queue.policy = policy;
  }

  /** Removes a queue with all its jobs, at a cost that does not grow with them. */
  public void delete(StoredQueue queue) {
    queues.remove(queue.name());
    cache.discard(queue);
    rows.set(Table.CATALOG, Keys.queue(queue.name()), null);
    for (Table table : List.of(Table.IDS, Table.TIMES, Table.BODIES)) {
      rows.abandon(table, Keys.under(queue.number()));
    }
    queue.generations.forEach(
        generation -> finished.forget(queue.number(), generation.getNumber()));
  }

  void save() {
    for (StoredQueue queue : queues.values()) {
      QueueRecord record = queue.toRecord();
      if (queue.saved == null || !record.equals(queue.saved)) {
        rows.set(Table.CATALOG, Keys.queue(queue.name()), record.toByteArray());
        queue.saved = record;
      }
    }
  }
}
