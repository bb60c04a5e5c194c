package io.belfry.node.store;

import static io.belfry.node.store.Arena.NONE;

import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Lane;
import io.belfry.node.model.TimeKey;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * One queue's {@link Slots} in the order they came, in one array. Each entry also has its id's hash
 * and its job's lane and time, so that a search by time reads nothing else. An entry that is
 * removed leaves a gap, and the others keep their places until it is {@linkplain #pack packed}.
 */
final class SlotList {
  private static final int SLOT = 0;
  private static final int HASH_AND_LANE = 1;
  private static final int TIME = 2;
  private static final int SEQUENCE = 3;
  private static final int WIDTH = 4;

  static final int ENTRY_BYTES = WIDTH * Long.BYTES;

  private static final int NO_LANE = -1;

  private long[] entries;

  /** Every entry lies from the start up to the end. */
  private int start;

  private int end;
  private int size;

  SlotList(int capacity) {
    entries = new long[capacity * WIDTH];
  }

  int size() {
    return size;
  }

  int capacity() {
    return entries.length / WIDTH;
  }

  /** Whether it must be packed before the next entry is added. */
  boolean isFull() {
    return end == capacity();
  }

  /** The slot of a place, or {@link Arena#NONE} for a gap. */
  long slot(int place) {
    return entries[place * WIDTH + SLOT];
  }

  int hash(int place) {
    return (int) (entries[place * WIDTH + HASH_AND_LANE] >> Integer.SIZE);
  }

  /** Whether there is an entry with this hash at a place, which may be beyond the end. */
  boolean has(int place, int hash) {
    return place < end && hash(place) == hash && slot(place) != NONE;
  }

  /** Returns the new entry's place. A null job has finished. */
  int add(long slot, int hash, @Nullable JobRecord job) {
    entries[end * WIDTH + SLOT] = slot;
    entries[end * WIDTH + HASH_AND_LANE] = (long) hash << Integer.SIZE;
    update(end, job);
    size++;
    return end++;
  }

  void update(int place, @Nullable JobRecord job) {
    int at = place * WIDTH;
    int lane = job == null ? NO_LANE : job.getLaneValue();
    entries[at + HASH_AND_LANE] = (long) hash(place) << Integer.SIZE | Integer.toUnsignedLong(lane);
    if (job != null) {
      TimeKey key = TimeKey.of(job);
      entries[at + TIME] = key.timeMs();
      entries[at + SEQUENCE] = key.sequence();
    }
  }

  void remove(int place) {
    entries[place * WIDTH + SLOT] = NONE;
    size--;
    while (start < end && slot(start) == NONE) {
      start++;
    }
  }

  /** Closes the gaps, so that the entries have the places from zero up to the size. */
  void pack(int capacity) {
    long[] packed = capacity == capacity() ? entries : new long[capacity * WIDTH];
    for (int from = start, to = 0; from < end; from++) {
      int runStart = from;
      while (from < end && slot(from) != NONE) {
        from++;
      }
      System.arraycopy(entries, runStart * WIDTH, packed, to * WIDTH, (from - runStart) * WIDTH);
      to += from - runStart;
    }
    entries = packed;
    start = 0;
    end = size;
  }

  long[] all() {
    long[] slots = new long[size];
    for (int place = start, count = 0; place < end; place++) {
      if (slot(place) != NONE) {
        slots[count++] = slot(place);
      }
    }
    return slots;
  }

  /** The slots of a lane's first jobs from one time key up to another, in no order. */
  long[] first(Lane lane, TimeKey from, TimeKey until, int limit) {
    int laneNumber = lane.getNumber();
    int[] found = new int[(int) Math.min(size, 2L * limit) + 1];
    int count = 0;
    long endTimeMs = until.timeMs();
    long endSequence = until.sequence();
    for (int place = start; place < end; place++) {
      if (isBefore(place, endTimeMs, endSequence)
          && slot(place) != NONE
          && (int) entries[place * WIDTH + HASH_AND_LANE] == laneNumber
          && !isBefore(place, from.timeMs(), from.sequence())) {
        found[count++] = place;
        if (count == found.length) {
          select(found, count, limit);
          count = limit;
          endTimeMs = timeMs(found[limit]);
          endSequence = sequence(found[limit]);
        }
      }
    }
    if (count > limit) {
      select(found, count, limit);
    }
    long[] slots = new long[Math.min(count, limit)];
    Arrays.setAll(slots, i -> slot(found[i]));
    return slots;
  }

  /** Quickselect: puts the entry of this rank in its place, with the earlier ones before it. */
  private void select(int[] places, int count, int rank) {
    int low = 0;
    int high = count - 1;
    while (low < high) {
      // Callers choose the times, and could defeat a fixed pivot. They cannot foresee a hash.
      int pivot = places[low + Math.floorMod(hash(places[high]), high - low + 1)];
      int left = low;
      int right = high;
      while (left <= right) {
        while (isBefore(places[left], timeMs(pivot), sequence(pivot))) {
          left++;
        }
        while (isBefore(pivot, timeMs(places[right]), sequence(places[right]))) {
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

  private boolean isBefore(int place, long timeMs, long sequence) {
    return timeMs(place) < timeMs
        || (timeMs(place) == timeMs && Long.compareUnsigned(sequence(place), sequence) < 0);
  }

  private long timeMs(int place) {
    return entries[place * WIDTH + TIME];
  }

  private long sequence(int place) {
    return entries[place * WIDTH + SEQUENCE];
  }
}
