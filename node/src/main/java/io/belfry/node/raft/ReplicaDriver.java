package io.belfry.node.raft;

import static com.google.common.base.Preconditions.checkState;

import com.alipay.sofa.jraft.Closure;
import com.alipay.sofa.jraft.Iterator;
import com.alipay.sofa.jraft.Status;
import com.alipay.sofa.jraft.conf.Configuration;
import com.alipay.sofa.jraft.core.StateMachineAdapter;
import com.alipay.sofa.jraft.entity.LeaderChangeContext;
import com.alipay.sofa.jraft.error.RaftError;
import com.alipay.sofa.jraft.error.RaftException;
import com.alipay.sofa.jraft.storage.snapshot.SnapshotReader;
import com.alipay.sofa.jraft.storage.snapshot.SnapshotWriter;
import com.codahale.metrics.Counter;
import com.codahale.metrics.MetricRegistry;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.UnsafeByteOperations;
import io.belfry.node.model.Entry;
import io.belfry.node.model.Formats;
import io.belfry.node.model.Reply;
import io.belfry.node.model.Roster;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Passes JRaft's events to the {@link Replica}, on JRaft's apply thread. */
final class ReplicaDriver extends StateMachineAdapter {
  private static final Logger log = LoggerFactory.getLogger(ReplicaDriver.class);

  /** Roughly what the log adds to each entry. */
  private static final int ENTRY_OVERHEAD_BYTES = 32;

  private final String nodeId;
  private final Replica replica;
  private final Proposer proposer;
  private final Failure failure;
  private final Runnable onChange;
  private final Counter elections;
  private final Counter snapshotsLoaded;
  private final Stall working = new Stall();
  private final AtomicLong bytesSinceSnapshot = new AtomicLong();
  private volatile Optional<String> leaderId = Optional.empty();
  private volatile long appliedIndex;
  private volatile Consumer<Roster> onRoster = roster -> {};
  private long lastLeaderTerm;

  ReplicaDriver(
      String nodeId,
      Replica replica,
      Proposer proposer,
      Failure failure,
      MetricRegistry metrics,
      Runnable onChange) {
    this.nodeId = nodeId;
    this.replica = replica;
    this.proposer = proposer;
    this.failure = failure;
    this.onChange = onChange;
    this.elections = metrics.counter("raft.elections");
    this.snapshotsLoaded = metrics.counter("raft.snapshot.loads");
  }

  /** Names who is given each roster in the log. */
  void onRoster(Consumer<Roster> listener) {
    onRoster = listener;
  }

  Optional<String> leaderId() {
    return leaderId;
  }

  /** The last entry that was applied. JRaft's own entries are not counted. */
  long appliedIndex() {
    return appliedIndex;
  }

  Stall working() {
    return working;
  }

  long bytesSinceSnapshot() {
    return bytesSinceSnapshot.get();
  }

  /** See {@link Replica#unsavedBytes}. */
  long unsavedBytes() {
    return replica.unsavedBytes();
  }

  @Override
  public void onApply(Iterator entries) {
    // Otherwise reads would wait, and entries stay in memory, until the whole run was applied.
    entries.setAutoCommitPerLog(true);
    for (; entries.hasNext(); entries.next()) {
      if (!attempt("apply log entry " + entries.getIndex(), () -> apply(entries))) {
        entries.setErrorAndRollback(1, new Status(RaftError.ESTATEMACHINE, "the node has failed"));
        return;
      }
    }
  }

  private void apply(Iterator at) throws InvalidProtocolBufferException {
    Closure done = at.done();
    Proposer.Flight flight = done instanceof Proposer.Flight own ? own : null;
    Entry entry = flight != null ? flight.entry() : parse(at.getData());
    checkState(
        entry.getVersion() >= 1 && entry.getVersion() <= Formats.ENTRY,
        "it has format %s, and this release reads up to %s; upgrade this node",
        entry.getVersion(),
        Formats.ENTRY);
    if (entry.hasRoster()) {
      onRoster.accept(entry.getRoster().toBuilder().setIndex(at.getIndex()).build());
    }
    List<Reply> replies =
        entry.getCommandsCount() == 0
            ? List.of()
            : replica.apply(entry, /* awaited= */ flight != null);
    appliedIndex = at.getIndex();
    bytesSinceSnapshot.addAndGet(at.getData().remaining() + ENTRY_OVERHEAD_BYTES);
    if (flight != null) {
      checkState(replies.size() == entry.getCommandsCount(), "a command got no reply");
      flight.answer(replies);
    } else if (done != null) {
      done.run(Status.OK());
    }
  }

  /** Leaves the payloads where they lie. The store copies those that it keeps. */
  private static Entry parse(ByteBuffer data) throws InvalidProtocolBufferException {
    CodedInputStream in = UnsafeByteOperations.unsafeWrap(data).newCodedInput();
    in.enableAliasing(true);
    return Entry.parser().parseFrom(in);
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // The callback handles both outcomes.
  public void onSnapshotSave(SnapshotWriter writer, Closure done) {
    bytesSinceSnapshot.set(0);
    Status failed = new Status(RaftError.ESTATEMACHINE, "the node has failed");
    boolean started =
        attempt(
            "save a snapshot after log entry " + appliedIndex,
            () -> {
              CompletableFuture<Void> saved = replica.saveSnapshot(Path.of(writer.getPath()));
              saved.whenComplete(
                  (unused, error) -> {
                    if (error != null) {
                      failure.raise("cannot save a snapshot in " + writer.getPath(), error);
                    }
                    done.run(error == null ? Status.OK() : failed);
                  });
            });
    if (!started) {
      done.run(failed);
    }
  }

  @Override
  public boolean onSnapshotLoad(SnapshotReader reader) {
    return attempt(
        "load the snapshot in " + reader.getPath(),
        () -> {
          replica.loadSnapshot(Path.of(reader.getPath()));
          appliedIndex = reader.load().getLastIncludedIndex();
          bytesSinceSnapshot.set(0);
          snapshotsLoaded.inc();
          log.info("Loaded the snapshot of log entry {}.", appliedIndex);
        });
  }

  @Override
  public void onLeaderStart(long term) {
    // The replica may propose as soon as it hears, and callers may come as soon as they see the id.
    proposer.lead(term);
    if (attempt("start to lead after log entry " + appliedIndex, replica::onLeaderStart)) {
      setLeader(nodeId, term);
    } else {
      proposer.stopLeading();
    }
  }

  @Override
  public void onLeaderStop(Status status) {
    log.info("No longer the leader: {}", status.getErrorMsg());
    setLeader(null, lastLeaderTerm);
    proposer.stopLeading();
    attempt("stop leading after log entry " + appliedIndex, replica::onLeaderStop);
  }

  @Override
  public void onStartFollowing(LeaderChangeContext change) {
    setLeader(Jraft.memberId(change.getLeaderId().getEndpoint()), change.getTerm());
  }

  @Override
  public void onStopFollowing(LeaderChangeContext change) {
    setLeader(null, lastLeaderTerm);
  }

  private void setLeader(@Nullable String id, long term) {
    if (term != lastLeaderTerm) {
      lastLeaderTerm = term;
      elections.inc();
      log.info("{} leads in term {}.", id, term);
    }
    leaderId = Optional.ofNullable(id);
    onChange.run();
  }

  @Override
  public void onError(RaftException error) {
    failure.raise(
        "Raft has stopped after log entry " + appliedIndex,
        new IllegalStateException(error.getStatus().getErrorMsg(), error));
  }

  @Override
  public void onConfigurationCommitted(Configuration members) {}

  @Override
  public void onShutdown() {}

  private interface Step {
    void run() throws InvalidProtocolBufferException;
  }

  /** Calls the replica unless the node has failed. JRaft would log an exception and go on. */
  private boolean attempt(String what, Step step) {
    if (failure.raised()) {
      return false;
    }
    working.begin();
    try {
      step.run();
      return true;
    } catch (InvalidProtocolBufferException | RuntimeException | Error e) {
      failure.raise("cannot " + what, e);
      return false;
    } finally {
      working.end();
    }
  }
}
