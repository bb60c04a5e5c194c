package io.belfry.node.store;

import static io.belfry.node.store.Arena.NONE;

import com.google.common.math.LongMath;
import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Lane;
import io.belfry.node.model.TimeKey;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * One queue's {@link Slots}, by id: a hash table with linear probing, in one array. Each entry also
 * has its job's lane and time, so that a search by time reads nothing else.
 */
final class SlotIndex {
  private static final int SLOT = 0;
  private static final int HASH_AND_LANE = 1;
  private static final int TIME = 2;
  private static final int SEQUENCE = 3;
  private static final int WIDTH = 4;

  /** What an entry takes when the table is half full. */
  static final int ENTRY_BYTES = 2 * WIDTH * Long.BYTES;

  private static final int MIN_ENTRIES = 2;
  private static final int NO_LANE = -1;

  /** A search of fewer pages than this has little to gain from a guess at its end. */
  private static final int SHORTCUT_PAGES = 4;

  private long[] table = new long[MIN_ENTRIES * WIDTH];
  private int size;

  /** Half as much again as the time that the last full search of waiting jobs covered, or zero. */
  private long likelySpanMs;

  /** A job is mostly changed right after it is found. Null once entries have come or gone. */
  private @Nullable HashedId lastLocated;

  private int lastPlace;

  int size() {
    return size;
  }

  /** Where the id's entry is, or would be put. It is good until an entry is added or removed. */
  int locate(Slots slots, HashedId id) {
    if (id == lastLocated) {
      return lastPlace;
    }
    int at = home(id.hash);
    while (table[at + SLOT] != NONE
        && (hashAt(at) != id.hash || !slots.hasId(table[at + SLOT], id.bytes))) {
      at = next(at);
    }
    lastLocated = id;
    lastPlace = at;
    return at;
  }

  /**
   * Reads the entries and slots that these ids lead to, and returns a sum of no meaning. In short
   * loops the processor waits for many such reads at once, and look-ups then find them in its
   * cache.
   */
  long touch(Slots slots, HashedId[] ids) {
    int[] hashes = new int[ids.length];
    Arrays.setAll(hashes, i -> ids[i].hash);
    long sum = 0;
    for (int hash : hashes) {
      sum += table[home(hash)] + table[next(home(hash)) + SEQUENCE];
    }
    for (int hash : hashes) {
      int at = home(hash);
      while (table[at + SLOT] != NONE && hashAt(at) != hash) {
        at = next(at);
      }
      sum += table[at + SLOT] == NONE ? 0 : slots.touch(table[at + SLOT]);
    }
    return sum;
  }

  /** The slot of a place, or {@link Arena#NONE}. */
  long slotAt(int at) {
    return table[at + SLOT];
  }

  /** Fills an empty place. A null job has finished. */
  void add(int at, HashedId id, long slot, @Nullable JobRecord job) {
    lastLocated = null;
    table[at + SLOT] = slot;
    table[at + HASH_AND_LANE] = (long) id.hash << Integer.SIZE;
    update(at, job);
    if (++size > table.length / WIDTH * 3L / 4) {
      resize(2 * table.length);
    }
  }

  void update(int at, @Nullable JobRecord job) {
    int lane = job == null ? NO_LANE : job.getLaneValue();
    table[at + HASH_AND_LANE] = ((long) hashAt(at) << Integer.SIZE) | Integer.toUnsignedLong(lane);
    if (job != null) {
      TimeKey key = TimeKey.of(job);
      table[at + TIME] = key.timeMs();
      table[at + SEQUENCE] = key.sequence();
    }
  }

  void remove(int at) {
    lastLocated = null;
    int mask = table.length - 1;
    int hole = at;
    for (int later = next(at); table[later + SLOT] != NONE; later = next(later)) {
      if (((later - home(hashAt(later))) & mask) >= ((later - hole) & mask)) {
        System.arraycopy(table, later, table, hole, WIDTH);
        hole = later;
      }
    }
    table[hole + SLOT] = NONE;
    // Or each queue would keep the table of its largest burst for ever.
    if (--size < table.length / WIDTH / 8) {
      resize(table.length / 4);
    }
  }

  /** Every slot, in no order. */
  long[] all() {
    long[] slots = new long[size];
    int count = 0;
    for (int at = 0; at < table.length; at += WIDTH) {
      if (table[at + SLOT] != NONE) {
        slots[count++] = table[at + SLOT];
      }
    }
    return slots;
  }

  /** The slots of a lane's first jobs from one place up to another, in no order. */
  long[] first(Lane lane, TimeKey from, TimeKey until, int limit) {
    // Most of a search goes to jobs that it keeps and then finds better ones for, so it tries first
    // with an end that leaves few of those.
    boolean isLarge = lane == Lane.LANE_WAITING && size > SHORTCUT_PAGES * (long) limit;
    TimeKey likelyEnd = TimeKey.at(LongMath.saturatedAdd(from.timeMs(), likelySpanMs));
    int[] found = {};
    if (isLarge && likelySpanMs > 0 && likelyEnd.isBefore(until)) {
      found = search(lane, from, likelyEnd, limit);
    }
    if (found.length < limit) {
      found = search(lane, from, until, limit);
    }
    long[] slots = new long[found.length];
    long lastTimeMs = from.timeMs();
    for (int i = 0; i < found.length; i++) {
      slots[i] = table[found[i] + SLOT];
      lastTimeMs = Math.max(lastTimeMs, table[found[i] + TIME]);
    }
    if (isLarge) {
      long spanMs = LongMath.saturatedSubtract(lastTimeMs, from.timeMs());
      likelySpanMs = found.length < limit ? 0 : LongMath.saturatedAdd(spanMs, spanMs / 2 + 1);
    }
    return slots;
  }

  /** The places of those jobs. */
  private int[] search(Lane lane, TimeKey from, TimeKey until, int limit) {
    int laneNumber = lane.getNumber();
    int[] found = new int[(int) Math.min(size, 2L * limit) + 1];
    int count = 0;
    long endTimeMs = until.timeMs();
    long endSequence = until.sequence();
    long fromTimeMs = from.timeMs();
    for (int at = 0; at < table.length; at += WIDTH) {
      // The first test only spares the others, whose outcomes the processor cannot predict.
      if (table[at + TIME] - fromTimeMs + Long.MIN_VALUE <= endTimeMs - fromTimeMs + Long.MIN_VALUE
          && isBefore(at, endTimeMs, endSequence)
          && table[at + SLOT] != NONE
          && (int) table[at + HASH_AND_LANE] == laneNumber
          && !isBefore(at, fromTimeMs, from.sequence())) {
        found[count++] = at;
        if (count == found.length) {
          select(found, count, limit);
          count = limit;
          endTimeMs = table[found[limit] + TIME];
          endSequence = table[found[limit] + SEQUENCE];
        }
      }
    }
    if (count > limit) {
      select(found, count, limit);
    }
    return Arrays.copyOf(found, Math.min(count, limit));
  }

  /** Quickselect: puts the entry of this rank in its place, with the earlier ones before it. */
  private void select(int[] places, int count, int rank) {
    int low = 0;
    int high = count - 1;
    while (low < high) {
      // The places are in hash order, so any pivot is a random one.
      int pivot = places[(low + high) >>> 1];
      int left = low;
      int right = high;
      while (left <= right) {
        while (isBefore(places[left], table[pivot + TIME], table[pivot + SEQUENCE])) {
          left++;
        }
        while (isBefore(pivot, table[places[right] + TIME], table[places[right] + SEQUENCE])) {
          right--;
        }
        if (left <= right) {
          int moved = places[left];
          places[left++] = places[right];
          places[right--] = moved;
        }
      }
      if (rank <= right) {
        high = right;
      } else if (rank >= left) {
        low = left;
      } else {
        return;
      }
    }
  }

  private boolean isBefore(int at, long timeMs, long sequence) {
    return table[at + TIME] < timeMs
        || (table[at + TIME] == timeMs && Long.compareUnsigned(table[at + SEQUENCE], sequence) < 0);
  }

  private void resize(int length) {
    long[] old = table;
    table = new long[length];
    for (int from = 0; from < old.length; from += WIDTH) {
      if (old[from + SLOT] != NONE) {
        int at = home((int) (old[from + HASH_AND_LANE] >> Integer.SIZE));
        while (table[at + SLOT] != NONE) {
          at = next(at);
        }
        System.arraycopy(old, from, table, at, WIDTH);
      }
    }
  }

  private int hashAt(int at) {
    return (int) (table[at + HASH_AND_LANE] >> Integer.SIZE);
  }

  private int home(int hash) {
    return (hash * WIDTH) & (table.length - 1);
  }

  private int next(int at) {
    return (at + WIDTH) & (table.length - 1);
  }
}
