package io.belfry.node.store;

import static io.belfry.node.store.Arena.NONE;

import com.google.common.annotations.VisibleForTesting;
import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Lane;
import io.belfry.node.model.TimeKey;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * One queue's {@link Slots}, by id: a hash table with linear probing over a {@link SlotList}.
 *
 * <p>Reading the table mostly misses the processor's cache, so it is read as seldom as may be. Jobs
 * tend to be leased and acked in the order they came, so a look-up first tries the entry after the
 * last one found. And a removal leaves its cell behind, until the list is packed.
 */
final class SlotIndex {
  private static final int CELLS_PER_ENTRY = 2;

  /** What an entry takes when the list is half full. */
  static final int ENTRY_BYTES = 2 * (SlotList.ENTRY_BYTES + CELLS_PER_ENTRY * Integer.BYTES);

  private static final int MIN_ENTRIES = 2;
  private static final int EMPTY = 0;

  private final SlotList list = new SlotList(MIN_ENTRIES);

  /** A cell has a place plus one in the bits that number the cells, and its hash in the others. */
  private int[] cells = new int[MIN_ENTRIES * CELLS_PER_ENTRY];

  private int likelyPlace;

  /** A job is mostly changed right after it is found. Null once entries have come or gone. */
  private @Nullable HashedId lastLocated;

  private int lastAnswer;

  int size() {
    return list.size();
  }

  @VisibleForTesting
  int capacity() {
    return list.capacity();
  }

  /**
   * The place of the id's entry, or else the complement of a cell for it. It is good until an entry
   * is added or removed.
   */
  int locate(Slots slots, HashedId id) {
    if (id != lastLocated) {
      lastLocated = id;
      lastAnswer = isAt(likelyPlace, slots, id) ? likelyPlace : probe(slots, id);
      likelyPlace = lastAnswer < 0 ? likelyPlace : lastAnswer + 1;
    }
    return lastAnswer;
  }

  private int probe(Slots slots, HashedId id) {
    int reusable = -1;
    int cell = home(id.hash);
    for (; cells[cell] != EMPTY; cell = next(cell)) {
      if (mayHold(cell, id.hash)) {
        if (isAt(placeIn(cell), slots, id)) {
          return placeIn(cell);
        }
        // Or an id that comes and goes again and again would leave an ever longer trail.
        reusable = list.slot(placeIn(cell)) == NONE ? cell : reusable;
      }
    }
    return ~(reusable < 0 ? cell : reusable);
  }

  private boolean isAt(int place, Slots slots, HashedId id) {
    return list.has(place, id.hash) && slots.hasId(list.slot(place), id.bytes);
  }

  /**
   * Reads what two or more ids lead to, and returns a sum of no meaning. In short loops the
   * processor waits for many such reads at once, and look-ups then find them in its cache.
   */
  long touch(Slots slots, HashedId[] ids) {
    int[] hashes = new int[ids.length];
    Arrays.setAll(hashes, i -> ids[i].hash);
    long sum = 0;
    int place = placeOfHash(hashes[0]);
    if (place < 0 || !list.has(place + 1, hashes[1])) {
      for (int hash : hashes) {
        sum += cells[home(hash)];
      }
    }
    for (int hash : hashes) {
      place = list.has(place + 1, hash) ? place + 1 : placeOfHash(hash);
      sum += place < 0 ? 0 : slots.touch(list.slot(place));
    }
    return sum;
  }

  /** The place of an entry with this hash, or -1. */
  private int placeOfHash(int hash) {
    for (int cell = home(hash); cells[cell] != EMPTY; cell = next(cell)) {
      if (mayHold(cell, hash) && list.has(placeIn(cell), hash)) {
        return placeIn(cell);
      }
    }
    return -1;
  }

  /** The slot of an id that was {@linkplain #locate located} here, or {@link Arena#NONE}. */
  long slotAt(int at) {
    return at < 0 ? NONE : list.slot(at);
  }

  /** Adds an id that was located here and has no slot. A null job has finished. */
  void add(int at, HashedId id, long slot, @Nullable JobRecord job) {
    lastLocated = null;
    fill(~at, list.add(slot, id.hash, job));
    if (list.isFull()) {
      pack(size() > list.capacity() / 4 * 3 ? 2 * list.capacity() : list.capacity());
    }
  }

  void update(int at, @Nullable JobRecord job) {
    list.update(at, job);
  }

  void remove(int at) {
    lastLocated = null;
    list.remove(at);
    // Or each queue would keep the memory of its largest burst for ever.
    if (size() < list.capacity() / 8) {
      pack(list.capacity() / 4);
    }
  }

  /** Every slot, in no order. */
  long[] all() {
    return list.all();
  }

  /** The slots of a lane's first jobs from one time key up to another, in no order. */
  long[] first(Lane lane, TimeKey from, TimeKey until, int limit) {
    return list.first(lane, from, until, limit);
  }

  private void pack(int capacity) {
    if (capacity == list.capacity()) {
      Arrays.fill(cells, EMPTY);
    } else {
      cells = new int[capacity * CELLS_PER_ENTRY];
    }
    list.pack(capacity);
    for (int place = 0; place < size(); place++) {
      int cell = home(list.hash(place));
      while (cells[cell] != EMPTY) {
        cell = next(cell);
      }
      fill(cell, place);
    }
  }

  private void fill(int cell, int place) {
    cells[cell] = (list.hash(place) & ~mask()) | (place + 1);
  }

  private boolean mayHold(int cell, int hash) {
    return ((cells[cell] ^ hash) & ~mask()) == 0;
  }

  private int placeIn(int cell) {
    return (cells[cell] & mask()) - 1;
  }

  private int home(int hash) {
    return hash & mask();
  }

  private int next(int cell) {
    return (cell + 1) & mask();
  }

  private int mask() {
    return cells.length - 1;
  }
}
