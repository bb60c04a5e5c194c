package io.belfry.node.dispatch;

import io.belfry.node.clock.TimeSource;
import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Lane;
import io.belfry.node.model.TimeKey;
import io.belfry.node.store.JobScans;
import io.belfry.node.store.JobTable;
import io.belfry.node.store.Store;
import io.belfry.node.store.StoredQueue;
import io.belfry.node.wheel.TimingWheel;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The timing wheel, and the windows that share it and one budget of timers. Each lane of waiting or
 * leased jobs that is not empty has a window.
 */
final class Windows {
  private static final int MAX_PAGE = 4_096;

  /** What a window's turn costs even if it finds no rows, counted in rows. */
  private static final int SEEK_ROWS = 16;

  private final Store store;
  private final int maxTimers;
  private final boolean leads;
  private final long aheadMs;
  private final TimingWheel<Alarm> wheel;

  /** These have a wheel of their own, so that its next timer is always the next lease. */
  private final TimingWheel<Window.Wake> wakes;

  private final Map<StoredQueue, Window> waiting = new HashMap<>();
  private final Map<StoredQueue, Window> leased = new HashMap<>();
  private final Set<Window> ripe = new LinkedHashSet<>();
  private final Set<Window> behind = new LinkedHashSet<>();
  private long weight;

  /**
   * Builds the wheel from the store. Its cost follows the number of queues, not of jobs: each
   * window starts empty, and loads its first page when asked or in its turn.
   *
   * @param previous windows on the same store, which know where each lane's tombstones end
   */
  Windows(Store store, int maxTimers, TimeSource time, boolean leads, @Nullable Windows previous) {
    this.store = store;
    this.maxTimers = maxTimers;
    this.leads = leads;
    this.aheadMs = leads && time.runs() ? Reservations.AHEAD_MS : 0;
    this.wheel = new TimingWheel<>(time.wallMs());
    this.wakes = new TimingWheel<>(wheel.nowMs());
    for (StoredQueue queue : store.queues().after("")) {
      for (Lane lane : List.of(Lane.LANE_WAITING, Lane.LANE_LEASED)) {
        if (queue.count(lane) > 0) {
          open(queue, lane, previous == null ? TimeKey.FIRST : previous.floor(queue, lane));
        }
      }
    }
  }

  void jobChanged(StoredQueue queue, @Nullable JobRecord before, @Nullable JobRecord after) {
    Window left = before == null ? null : find(queue, before.getLane());
    if (before != null && left != null) {
      left.remove(before);
      if (queue.count(left.lane) == 0) {
        close(left);
      }
    }
    if (after != null && after.getLane() != Lane.LANE_DEAD) {
      Window entered = find(queue, after.getLane());
      (entered != null ? entered : open(queue, after.getLane(), TimeKey.LAST)).add(after);
    }
  }

  void queueDeleted(StoredQueue queue) {
    close(waiting.get(queue));
    close(leased.get(queue));
  }

  @Nullable Window find(StoredQueue queue, Lane lane) {
    return lane == Lane.LANE_DEAD ? null : windowsOf(lane).get(queue);
  }

  /** No job of the lane comes before this. */
  TimeKey floor(StoredQueue queue, Lane lane) {
    Window window = find(queue, lane);
    return window == null ? TimeKey.FIRST : window.floor();
  }

  /**
   * Fires what is due, loads a bounded number of rows, and names the windows with new due timers.
   */
  void advance(long nowMs, Consumer<Window> onRipe) {
    wheel.advance(nowMs, Alarm::ring);
    wakes.advance(nowMs, Alarm::ring);
    for (int rows = 0; rows < maxPageSize() && !behind.isEmpty(); ) {
      rows += SEEK_ROWS + removeFirst(behind).catchUp();
    }
    // Every window may keep one timer, however small the budget.
    if (weight > maxTimers + count()) {
      int share = share();
      waiting.values().forEach(window -> window.shrinkTo(share));
      leased.values().forEach(window -> window.shrinkTo(share));
    }
    while (!ripe.isEmpty()) {
      Window window = removeFirst(ripe);
      window.shedIdleBacklog();
      onRipe.accept(window);
    }
  }

  /** When {@link #advance} next has something to do. */
  long nextWakeMs() {
    return isBehind() || !ripe.isEmpty()
        ? nowMs()
        : Math.min(wheel.nextWakeMs(), wakes.nextWakeMs());
  }

  /** A window whose consumers wait for a job that is among the next to come due. */
  @Nullable Window nextToWake() {
    return wakes.peek().map(Window.Wake::window).orElse(null);
  }

  /** Whether some window still waits for its turn to read the store. */
  boolean isBehind() {
    return !behind.isEmpty();
  }

  long nowMs() {
    return wheel.nowMs();
  }

  /** The timers that the windows hold, by weight. */
  long weight() {
    return weight;
  }

  void set(Alarm alarm, long timeMs) {
    wheel.set(alarm, timeMs);
  }

  void clear(Alarm alarm) {
    wheel.clear(alarm);
  }

  void setWake(Window.Wake wake, long timeMs) {
    wakes.set(wake, timeMs);
  }

  void clearWake(Window.Wake wake) {
    wakes.clear(wake);
  }

  /** How long before its time a waiting job enters the due list. */
  long aheadMs() {
    return aheadMs;
  }

  boolean leads() {
    return leads;
  }

  JobTable jobs() {
    return store.jobs();
  }

  JobScans scans() {
    return store.scans();
  }

  int maxPageSize() {
    return Math.max(2, Math.min(MAX_PAGE, maxTimers / 4));
  }

  /**
   * An idle window gets an even share of half the budget, and a busy one more while there is room.
   */
  int pageSize(boolean active) {
    long size = Math.max(share(), active ? (maxTimers - weight) / 8 : 0);
    return (int) Math.min(maxPageSize(), size);
  }

  void addWeight(int change) {
    weight += change;
  }

  void ripened(Window window) {
    ripe.add(window);
  }

  /** Gives the window a turn to read the store, after those that asked before it. */
  void later(Window window) {
    behind.add(window);
  }

  private int share() {
    return Math.max(1, maxTimers / 2 / Math.max(1, count()));
  }

  private int count() {
    return waiting.size() + leased.size();
  }

  private Window open(StoredQueue queue, Lane lane, TimeKey edge) {
    Window window = new Window(this, queue, lane, edge, leads && lane == Lane.LANE_WAITING);
    windowsOf(lane).put(queue, window);
    return window;
  }

  private void close(@Nullable Window window) {
    if (window != null) {
      window.close();
      windowsOf(window.lane).remove(window.queue);
      ripe.remove(window);
      behind.remove(window);
    }
  }

  private Map<StoredQueue, Window> windowsOf(Lane lane) {
    return lane == Lane.LANE_WAITING ? waiting : leased;
  }

  static <T> T removeFirst(Set<T> set) {
    Iterator<T> iterator = set.iterator();
    T first = iterator.next();
    iterator.remove();
    return first;
  }
}
