package io.belfry.node.dispatch;

import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import io.belfry.node.clock.TimeSource;
import io.belfry.node.engine.JobEvent;
import io.belfry.node.model.Command;
import io.belfry.node.model.Deliveries;
import io.belfry.node.model.Entry;
import io.belfry.node.model.Formats;
import io.belfry.node.model.Leased;
import io.belfry.node.model.Reply;
import io.belfry.node.store.StateDigest;
import io.belfry.node.store.Store;
import io.belfry.v1.Delivery;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/** A leader on a real store, whose clock and log the test drives by hand. */
final class Rig implements TimeSource, AutoCloseable {
  static final long START_MS = 1_800_000_000_000L;
  static final long GRACE_MS = 2_000;

  /** A poll and, once it has one, its answer. */
  static final class Answer implements PollReply {
    List<Delivery> deliveries;
    Throwable failure;

    @Override
    public void deliver(Leased leased) {
      checkUnanswered();
      deliveries = Deliveries.decode(leased.getResponse());
    }

    @Override
    public void empty() {
      checkUnanswered();
      deliveries = List.of();
    }

    @Override
    public void fail(Throwable cause) {
      checkUnanswered();
      failure = cause;
    }

    private void checkUnanswered() {
      if (deliveries != null || failure != null) {
        throw new AssertionError("a poll was answered twice");
      }
    }
  }

  record Proposal(Command command, Consumer<Reply> onReply, Consumer<Throwable> onFailure) {}

  final Deque<Proposal> proposals = new ArrayDeque<>();
  final List<Entry> log = new ArrayList<>();
  final Multiset<JobEvent> events = EnumMultiset.create(JobEvent.class);
  long nowMs = START_MS;
  long elapsedMs;
  boolean consumersKeepUp = true;
  boolean runs = true;
  Dispatcher dispatcher;

  private final Path directory;
  private final long cacheBytes;
  private final int maxTimers;
  private final Deque<Runnable> checkpointWork = new ArrayDeque<>();
  private Store store;
  private Path snapshot;
  private int snapshotIndex;
  private int snapshotCount;

  Rig(Path directory, long cacheBytes, int maxTimers) {
    this.directory = directory;
    this.cacheBytes = cacheBytes;
    this.maxTimers = maxTimers;
    start();
  }

  @Override
  public long wallNanos() {
    return nowMs * 1_000_000;
  }

  @Override
  public long monotonicNanos() {
    return elapsedMs * 1_000_000;
  }

  @Override
  public boolean runs() {
    return runs;
  }

  /** Commits a command ahead of anything that the leader has proposed. */
  Reply commit(Command command) {
    return apply(stamp(command));
  }

  /** Gives a command its entry, as the proposing thread does. */
  Entry stamp(Command command) {
    Entry.Builder entry = Entry.newBuilder().setVersion(Formats.ENTRY).setTimeNanos(wallNanos());
    dispatcher.screen(command).ifPresent(entry::addCommands);
    return entry.addCommands(command).build();
  }

  /** Returns the reply to the entry's last command. */
  Reply apply(Entry entry) {
    log.add(entry);
    return dispatcher.apply(entry, true).get(entry.getCommandsCount() - 1);
  }

  /** Starts a read. The list is given its result, or its failure, once there is one. */
  List<Object> read(Scope scope, Function<Reads, ?> query) {
    List<Object> outcome = new ArrayList<>();
    Runnable task = () -> outcome.add(query.apply(dispatcher.reads()));
    dispatcher.submit(new HeldReads.Read(scope, task, outcome::add));
    return outcome;
  }

  /** Lets the leader work, and commits what it proposes, until it has nothing left to do. */
  void settle() {
    for (int turns = 0; turns < 100_000; turns++) {
      dispatcher.advance();
      if (proposals.isEmpty() && dispatcher.idleNanos() > 0) {
        return;
      }
      while (!proposals.isEmpty()) {
        Proposal next = proposals.remove();
        next.onReply().accept(commit(next.command()));
      }
    }
    throw new AssertionError("the leader never comes to rest");
  }

  void pass(long ms) {
    nowMs += ms;
    elapsedMs += ms;
    settle();
  }

  /** Starts a poll, and lets the leader propose a lease for it, but commits nothing. */
  Answer poll(Poll poll) {
    Answer answer = new Answer();
    dispatcher.poll(poll, answer, monotonicNanos());
    dispatcher.advance();
    return answer;
  }

  List<Delivery> receive(String queue, int maxJobs) {
    Answer answer = poll(new Poll(queue, maxJobs, 0, 0, ""));
    settle();
    return answer.deliveries;
  }

  void failProposals() {
    while (!proposals.isEmpty()) {
      proposals.remove().onFailure().accept(Dispatcher.notLeader());
    }
  }

  /** Begins a snapshot whose slow part waits for {@link #finishSnapshot}. */
  void beginSnapshot() {
    finishSnapshot();
    snapshot = directory.resolve("snapshot-" + ++snapshotCount);
    snapshotIndex = log.size();
    var unused = store.checkpoint(snapshot, checkpointWork::add);
  }

  void finishSnapshot() {
    while (!checkpointWork.isEmpty()) {
      checkpointWork.remove().run();
    }
  }

  /** Drops the process, and starts from the last snapshot and the log after it. */
  void restart() {
    close();
    start();
  }

  String digest() {
    beginSnapshot();
    finishSnapshot();
    return StateDigest.of(snapshot, directory.resolve("scratch"));
  }

  private void start() {
    proposals.clear();
    store = Store.open(directory.resolve("state"), snapshot, cacheBytes, 8 << 20);
    dispatcher =
        new Dispatcher(
            store,
            maxTimers,
            this,
            (command, onReply, onFailure) ->
                proposals.add(new Proposal(command, onReply, onFailure)),
            () -> consumersKeepUp,
            events::add);
    log.subList(snapshotIndex, log.size()).forEach(entry -> dispatcher.apply(entry, false));
    dispatcher.lead();
  }

  @Override
  public void close() {
    finishSnapshot();
    store.close();
  }
}
