package io.belfry.node.dispatch;

import com.google.common.collect.Ordering;
import com.google.common.math.LongMath;
import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Lane;
import io.belfry.node.model.Records;
import io.belfry.node.model.TimeKey;
import io.belfry.node.store.JobScans.Page;
import io.belfry.node.store.StoredQueue;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The timers for the head of one lane of one queue: its waiting jobs, or its leases.
 *
 * <p>Every job before the edge has a timer here, and no job from the edge on has one, unless it was
 * taken before the edge came back. A timer is in the wheel, in the due list, or taken, which means
 * that a command for it is on its way through the log. On the leader, a waiting job enters the due
 * list a little before its time, for the sake of {@link Reservations}.
 */
final class Window {
  /** A job further off than this gets a timer only if a later one has. */
  private static final long HORIZON_MS = 60_000;

  /** How long before the edge's time the next page is loaded. */
  private static final long LOOKAHEAD_MS = 2_000;

  /** A window that nothing due has left for this long has no consumer. */
  private static final long IDLE_MS = 1_000;

  /** Nearly every lease is settled long before its end, so the later ones never need a timer. */
  private static final int FEW_LEASES = 256;

  /** How long a follower rests after a page that it took from memory, which spared it no reads. */
  private static final long FOLLOWER_REST_MS = 1_000;

  /** One job's timer. */
  final class Timer extends BySequence.Keyed<Timer> implements Comparable<Timer> {
    final JobRecord job;
    private final TimeKey key;
    private final int weight;
    private boolean taken;

    private Timer(JobRecord job, TimeKey key) {
      super(key.sequence());
      this.job = job;
      this.key = key;
      this.weight = weigh(job);
    }

    @Override
    void ring() {
      due.add(this);
      owner.ripened(Window.this);
    }

    @Override
    public int compareTo(Timer other) {
      return key.compareTo(other.key);
    }
  }

  /** Tells the consumers that the head of the due list has come due. */
  final class Wake extends Alarm {
    Window window() {
      return Window.this;
    }

    @Override
    void ring() {
      owner.ripened(Window.this);
    }
  }

  final StoredQueue queue;
  final Lane lane;
  private final Windows owner;
  private final BySequence<Timer> timers = new BySequence<>();
  private final NavigableSet<Timer> due = new TreeSet<>();
  private final Wake wake = new Wake();
  private final Alarm pageAlarm;
  private final @Nullable ReadyCount readyCount;
  private TimeKey edge;

  /** No timer comes after this. */
  private TimeKey latest = TimeKey.FIRST;

  /** How far ahead a load looks. It grows while loads find nothing, to bound tombstone scans. */
  private long reachMs = HORIZON_MS;

  private long pageTimeMs;
  private long restUntilMs = Long.MIN_VALUE;
  private long lastActiveMs = Long.MIN_VALUE;
  private int takenCount;
  private long weight;

  /** Makes a window with no timers. The lane must have no job before the edge. */
  Window(Windows owner, StoredQueue queue, Lane lane, TimeKey edge, boolean countsReady) {
    this.owner = owner;
    this.queue = queue;
    this.lane = lane;
    this.edge = edge;
    this.pageAlarm = Alarm.of(() -> owner.later(this));
    this.readyCount = countsReady ? new ReadyCount(owner, this) : null;
    plan();
  }

  void add(JobRecord job) {
    TimeKey key = TimeKey.of(job);
    if (key.isBefore(edge)) {
      if (latest.isBefore(key) && (key.timeMs() - HORIZON_MS > owner.nowMs() || isFull())) {
        edge = key;
      } else {
        hold(job, key);
      }
    }
    if (readyCount != null) {
      readyCount.adjust(key, 1);
    }
    plan();
  }

  void remove(JobRecord job) {
    TimeKey key = TimeKey.of(job);
    boolean mayHaveTimer = (takenCount > 0 || key.isBefore(edge)) && !latest.isBefore(key);
    Timer timer = mayHaveTimer ? timers.get(key.sequence()) : null;
    if (timer != null) {
      if (!timer.isSet()) {
        lastActiveMs = owner.nowMs();
      }
      drop(timer);
    }
    if (readyCount != null) {
      readyCount.adjust(key, -1);
    }
    plan();
  }

  /** Takes timers from the head of the due list, up to a limit and for as long as they fit. */
  List<Timer> take(int limit, Predicate<JobRecord> fits) {
    List<Timer> taken = new ArrayList<>();
    while (taken.size() < limit) {
      if (due.isEmpty() && edge.timeMs() <= owner.nowMs()) {
        load(Math.max(limit - taken.size(), owner.pageSize(/* active= */ true)));
      } else if (due.isEmpty() || !fits.test(due.first().job)) {
        break;
      } else {
        Timer timer = due.pollFirst();
        timer.taken = true;
        takenCount++;
        taken.add(timer);
        lastActiveMs = owner.nowMs();
      }
    }
    plan();
    return taken;
  }

  /** Sets again those of the taken timers whose jobs the command left as they were. */
  void giveBack(List<Timer> taken) {
    for (Timer timer : taken) {
      if (timer.taken) {
        drop(timer);
        if (timer.key.isBefore(edge)) {
          hold(timer.job, timer.key);
        }
      }
    }
  }

  boolean hasDue() {
    return nextTimeMs() <= owner.nowMs();
  }

  /** The time of the next job to be taken, if it is in the due list or overdue. */
  long nextTimeMs() {
    if (due.isEmpty()) {
      return edge.timeMs() <= owner.nowMs() ? edge.timeMs() : Long.MAX_VALUE;
    }
    return due.first().key.timeMs();
  }

  /** Has the window named as ripe once more, when the head of its due list comes due. */
  void wakeWhenDue() {
    if (!due.isEmpty()) {
      owner.setWake(wake, nextTimeMs());
    }
  }

  /** No job of the lane comes before this. */
  TimeKey floor() {
    TimeKey floor = edge;
    for (Timer timer : takenCount == 0 && !due.isEmpty() ? List.of(due.first()) : timers.values()) {
      floor = timer.key.isBefore(floor) ? timer.key : floor;
    }
    return floor;
  }

  TimeKey edge() {
    return edge;
  }

  /** How many jobs come before the edge. */
  long countBeforeEdge() {
    return timers.values().stream().filter(timer -> timer.key.isBefore(edge)).count();
  }

  /** How many jobs are due. It may trail while more are due than the window holds. */
  long ready() {
    if (due.isEmpty() && hasDue()) {
      load(owner.pageSize(/* active= */ false));
    }
    long ahead =
        due.descendingSet().stream().takeWhile(last -> last.key.timeMs() > owner.nowMs()).count();
    return Math.max(due.size() - ahead + takenCount, readyCount == null ? 0 : readyCount.count());
  }

  /** How long the earliest job in the due list has been due. */
  long lagMs() {
    return due.isEmpty() ? 0 : Math.max(0, owner.nowMs() - due.first().key.timeMs());
  }

  /** Does what its alarms asked for, and returns roughly how many rows that took. */
  int catchUp() {
    int rows = wantsPage() && edge.timeMs() <= owner.nowMs() + LOOKAHEAD_MS ? load(room()) : 0;
    rows += readyCount == null ? 0 : readyCount.step();
    plan();
    return rows;
  }

  /** Keeps a backlog that nobody drains to one page. */
  void shedIdleBacklog() {
    if (due.size() > owner.maxPageSize() && !isActive()) {
      shrinkTo(owner.maxPageSize() / 2);
    }
  }

  /** Pulls the edge back until the timers that are not taken weigh no more than this. */
  void shrinkTo(int maxWeight) {
    if (weight <= maxWeight) {
      return;
    }
    List<Timer> free = timers.values().stream().filter(timer -> !timer.taken).toList();
    long kept = 0;
    for (Timer timer : Ordering.<Timer>natural().leastOf(free, maxWeight + 2)) {
      if (kept > 0 && kept + timer.weight > maxWeight) {
        edge = timer.key;
        break;
      }
      kept += timer.weight;
    }
    free.stream().filter(timer -> !timer.key.isBefore(edge)).forEach(this::drop);
    plan();
  }

  /** Clears every timer, once the lane is empty or the queue is gone. */
  void close() {
    timers.values().forEach(this::drop);
    edge = TimeKey.LAST;
    owner.clearWake(wake);
    plan();
  }

  /**
   * Moves the edge on by about this much weight, and at least one job, unless tombstones end the
   * page early. Returns roughly how many rows that took.
   */
  private int load(int maxWeight) {
    long untilMs = LongMath.saturatedAdd(owner.nowMs(), reachMs);
    Page page =
        owner.scans().pageInTimeOrder(queue, lane, edge, TimeKey.at(untilMs), maxWeight + 1);
    JobRecord last = page.last();
    edge = last == null ? TimeKey.at(untilMs) : TimeKey.of(last).next();
    boolean isBare = page.jobs().isEmpty() && last == null;
    reachMs = isBare ? LongMath.saturatedMultiply(reachMs, 16) : HORIZON_MS;
    long loaded = 0;
    boolean anyFromDisk = false;
    for (JobRecord job : page.jobs()) {
      if (loaded >= maxWeight) {
        edge = TimeKey.of(job);
        break;
      }
      loaded += weigh(job);
      TimeKey key = TimeKey.of(job);
      if (latest.isBefore(key) || timers.get(key.sequence()) == null) {
        hold(job, key);
        anyFromDisk |= owner.jobs().expect(queue, job);
      }
    }
    if (!owner.leads() && loaded >= maxWeight && !anyFromDisk) {
      restUntilMs = owner.nowMs() + FOLLOWER_REST_MS;
    }
    if (timers.size() == queue.count(lane)) {
      edge = TimeKey.LAST;
    }
    boolean endedEarly = last != null && page.jobs().size() <= maxWeight;
    return endedEarly ? owner.maxPageSize() : page.jobs().size();
  }

  private void plan() {
    long timeMs = Math.max(restUntilMs, LongMath.saturatedSubtract(edge.timeMs(), LOOKAHEAD_MS));
    if (!wantsPage()) {
      owner.clear(pageAlarm);
    } else if (!pageAlarm.isSet() || timeMs != pageTimeMs) {
      pageTimeMs = timeMs;
      owner.set(pageAlarm, timeMs);
    }
    if (readyCount != null) {
      readyCount.plan();
    }
  }

  /** Timers that wait for long are work for the garbage collector, and the store's jobs are not. */
  private boolean isFull() {
    int room = lane == Lane.LANE_LEASED ? FEW_LEASES : 2 * owner.maxPageSize();
    return timers.size() - takenCount >= room;
  }

  private boolean wantsPage() {
    int free = timers.size() - takenCount;
    return edge.timeMs() != Long.MAX_VALUE
        && (free == 0
            || (free <= owner.maxPageSize() / 4 && free <= owner.pageSize(isActive()) / 4));
  }

  private int room() {
    return Math.max(1, owner.pageSize(isActive()) - (timers.size() - takenCount));
  }

  private boolean isActive() {
    return lastActiveMs > owner.nowMs() - IDLE_MS;
  }

  private void hold(JobRecord job, TimeKey key) {
    Timer timer = new Timer(job, key);
    timers.add(timer);
    latest = latest.isBefore(key) ? key : latest;
    addWeight(timer.weight);
    long aheadMs = lane == Lane.LANE_WAITING ? owner.aheadMs() : 0;
    if (key.timeMs() <= owner.nowMs() + aheadMs) {
      timer.ring();
    } else {
      owner.set(timer, key.timeMs() - aheadMs);
    }
  }

  private void drop(Timer timer) {
    timers.remove(timer);
    addWeight(-timer.weight);
    if (timer.taken) {
      timer.taken = false;
      takenCount--;
    } else if (timer.isSet()) {
      owner.clear(timer);
    } else {
      due.remove(timer);
    }
  }

  private void addWeight(int change) {
    weight += change;
    owner.addWeight(change);
  }

  /** A job with a long id or cron expression counts as several, so that the budget bounds bytes. */
  private static int weigh(JobRecord job) {
    return 1 + Records.heapBytes(job) / 320;
  }
}
