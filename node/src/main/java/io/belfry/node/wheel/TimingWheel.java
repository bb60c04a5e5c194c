package io.belfry.node.wheel;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * A hierarchical timing wheel with a tick of one millisecond. It has no thread and reads no clock:
 * its owner tells it the time. Only one thread may use it.
 *
 * <p>Think of a time as digits, with one level of slots for each digit. In base ten, let the
 * wheel's time be 347. A timer goes to the level of the highest digit in which its deadline differs
 * from that time, and into the slot that the deadline's digit names:
 *
 * <pre>
 *   deadline   level          slot   the slot stands for
 *   349        0 (ones)       9      349
 *   362, 368   1 (tens)       6      360 to 369
 *   815        2 (hundreds)   8      800 to 899
 * </pre>
 *
 * <p>Everything on one level is due before anything on the level above, so the next slot that
 * matters is the lowest occupied slot of the lowest occupied level. Advancing to 365 jumps to 349
 * and fires its timer, then jumps to 360 and empties that slot. Seen from 360, the deadlines 362
 * and 368 differ only in their last digit, so they drop to level 0. One more jump fires 362, and
 * 368 and 815 stay where they are. No empty slot is ever visited, and a timer moves at most once
 * for each level.
 *
 * <p>The real base is 64, so that one {@code long} records which slots of a level are occupied, and
 * eleven levels cover every {@code long}.
 *
 * @param <T> the caller's kind of timer
 */
public final class TimingWheel<T extends TimingWheel.Timer> {
  private static final int DIGIT_BITS = 6;
  private static final int SLOTS = 1 << DIGIT_BITS;
  private static final int LEVELS = 11;

  /**
   * Something that can be set on a wheel, and on only one at a time. It is its own list node, so
   * setting it allocates nothing.
   */
  public static class Timer {
    private Timer previous = this;
    private Timer next = this;
    private long deadlineMs;

    /** Returns whether this timer is waiting to fire. It is no longer set when it fires. */
    public final boolean isSet() {
      return next != this;
    }
  }

  /** The head of a circular list of timers, in the order in which they were added. */
  private static final class Slot extends Timer {
    final int level;
    final long bit;

    Slot(int level, long bit) {
      this.level = level;
      this.bit = bit;
    }
  }

  private final Slot[] slots = new Slot[LEVELS * SLOTS];
  private final long[] occupied = new long[LEVELS];

  /** Timers whose deadline is at or before the wheel's time. */
  private final Timer overdue = new Slot(0, 0);

  /** Timers that the running advance has yet to hand to its callback. */
  private final Timer firing = new Slot(0, 0);

  private boolean overdueIsSorted = true;
  private boolean advancing;
  private long timeMs;
  private int size;

  /** Creates an empty wheel whose time is {@code nowMs}. */
  public TimingWheel(long nowMs) {
    timeMs = nowMs;
    for (int i = 0; i < slots.length; i++) {
      slots[i] = new Slot(i / SLOTS, 1L << (i % SLOTS));
    }
  }

  /**
   * Sets a timer, or moves it if it is set already, in constant time. A deadline at or before the
   * wheel's time fires at the next advance, even one that does not move the time.
   */
  public void set(T timer, long deadlineMs) {
    clear(timer);
    ((Timer) timer).deadlineMs = deadlineMs;
    place(timer);
    size++;
  }

  /** Keeps a timer from firing, in constant time. Does nothing if it is not set. */
  public void clear(T timer) {
    if (timer.isSet()) {
      unlink(timer);
      size--;
    }
  }

  /**
   * Moves the wheel's time to {@code nowMs} and fires the timers that are due by then, earliest
   * first, and ties in the order in which they were set. An earlier {@code nowMs} leaves the time
   * as it is, and fires nothing later than {@code nowMs}.
   *
   * <p>The callback sees the new time, and may set and clear timers. One that it sets waits for the
   * next advance even if it is due, so an advance always ends. If the callback throws, the timers
   * that it has not seen stay set.
   */
  public void advance(long nowMs, Consumer<T> fire) {
    if (advancing) {
      throw new IllegalStateException("advance was called from its own callback");
    }
    advancing = true;
    try {
      sortOverdue();
      turnTo(nowMs);
      while (overdue.isSet() && overdue.next.deadlineMs <= nowMs) {
        append(firing, unlink(overdue.next));
      }
      while (firing.isSet()) {
        @SuppressWarnings("unchecked") // Only set() adds timers, and it takes a T.
        T timer = (T) firing.next;
        clear(timer);
        fire.accept(timer);
      }
    } finally {
      while (firing.isSet()) {
        place(unlink(firing.next));
      }
      advancing = false;
    }
  }

  /**
   * Returns a time before which no timer fires, or {@code Long.MAX_VALUE} if none is set. It is
   * exact for a near deadline. For a far one it is the start of the deadline's slot: advance to it
   * and ask again.
   */
  public long nextWakeMs() {
    if (firing.isSet() || overdue.isSet()) {
      sortOverdue();
      return Math.min(firstDeadlineMs(firing), firstDeadlineMs(overdue));
    }
    int level = lowestOccupiedLevel();
    return level == LEVELS ? Long.MAX_VALUE : startMs(firstSlot(level));
  }

  /** Returns a timer of the next slot that {@link #advance} will come to, if there is one. */
  @SuppressWarnings("unchecked") // Only set() adds timers, and it takes a T.
  public Optional<T> peek() {
    int level = lowestOccupiedLevel();
    return level == LEVELS ? Optional.empty() : Optional.of((T) ((Timer) firstSlot(level)).next);
  }

  /** Returns the wheel's time: the latest that it has been told. */
  public long nowMs() {
    return timeMs;
  }

  /** Returns the number of timers that are set. */
  public int size() {
    return size;
  }

  /** Jumps from slot to slot, so the timers that fall due reach the overdue list in order. */
  private void turnTo(long nowMs) {
    for (int level = lowestOccupiedLevel(); level < LEVELS; level = lowestOccupiedLevel()) {
      Slot slot = firstSlot(level);
      long startMs = startMs(slot);
      if (startMs > nowMs) {
        break;
      }
      timeMs = startMs;
      while (slot.isSet()) {
        place(unlink(((Timer) slot).next));
      }
    }
    timeMs = Math.max(timeMs, nowMs);
  }

  private void place(Timer timer) {
    if (timer.deadlineMs <= timeMs) {
      overdueIsSorted &= !overdue.isSet() || overdue.previous.deadlineMs <= timer.deadlineMs;
      append(overdue, timer);
      return;
    }
    int highestDifferingBit = Long.SIZE - 1 - Long.numberOfLeadingZeros(timer.deadlineMs ^ timeMs);
    int level = highestDifferingBit / DIGIT_BITS;
    int digit = (int) (flipSign(timer.deadlineMs) >>> (level * DIGIT_BITS)) & (SLOTS - 1);
    Slot slot = slots[level * SLOTS + digit];
    occupied[level] |= slot.bit;
    append(slot, timer);
  }

  private void sortOverdue() {
    if (overdueIsSorted) {
      return;
    }
    List<Timer> timers = new ArrayList<>();
    while (overdue.isSet()) {
      timers.add(unlink(overdue.next));
    }
    timers.sort(Comparator.comparingLong(timer -> timer.deadlineMs));
    timers.forEach(timer -> append(overdue, timer));
    overdueIsSorted = true;
  }

  private int lowestOccupiedLevel() {
    int level = 0;
    while (level < LEVELS && occupied[level] == 0) {
      level++;
    }
    return level;
  }

  private Slot firstSlot(int level) {
    return slots[level * SLOTS + Long.numberOfTrailingZeros(occupied[level])];
  }

  /** The first time in an occupied slot: any deadline in it, with the lower digits zeroed. */
  private static long startMs(Slot slot) {
    return firstDeadlineMs(slot) & (-1L << (slot.level * DIGIT_BITS));
  }

  private static long firstDeadlineMs(Timer list) {
    return list.isSet() ? list.next.deadlineMs : Long.MAX_VALUE;
  }

  /** Makes the digits of negative times sort below those of positive ones. */
  private static long flipSign(long timeMs) {
    return timeMs ^ Long.MIN_VALUE;
  }

  private static void append(Timer list, Timer timer) {
    timer.previous = list.previous;
    timer.next = list;
    list.previous.next = timer;
    list.previous = timer;
  }

  private Timer unlink(Timer timer) {
    timer.previous.next = timer.next;
    timer.next.previous = timer.previous;
    if (timer.next instanceof Slot slot && !slot.isSet()) {
      occupied[slot.level] &= ~slot.bit;
    }
    timer.previous = timer;
    timer.next = timer;
    return timer;
  }
}
