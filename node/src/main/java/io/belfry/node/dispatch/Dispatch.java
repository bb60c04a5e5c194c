package io.belfry.node.dispatch;

import com.codahale.metrics.Gauge;
import com.codahale.metrics.MetricRegistry;
import com.google.common.util.concurrent.Uninterruptibles;
import io.belfry.node.clock.TimeSource;
import io.belfry.node.model.Command;
import io.belfry.node.model.EncodedDeliveries;
import io.belfry.node.model.Entry;
import io.belfry.node.model.JobPage;
import io.belfry.node.model.JobQuery;
import io.belfry.node.model.Reply;
import io.belfry.node.raft.Consensus;
import io.belfry.node.raft.Replica;
import io.belfry.node.store.Store;
import io.belfry.v1.Job;
import io.belfry.v1.Queue;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A node's state and timers, as the log and the API see them. Any thread may call it. */
public final class Dispatch implements Replica, Queues, AutoCloseable {
  /**
   * The memory that the state may use, however many jobs are pending.
   *
   * @param writeCacheBytes heap for changes that RocksDB has not been given yet
   * @param rocksDbBytes native memory for RocksDB's block cache and write buffers together
   * @param maxTimers how many jobs the windows may hold together
   */
  public record Budget(long writeCacheBytes, long rocksDbBytes, int maxTimers) {}

  private final Path directory;
  private final Budget budget;
  private final TimeSource time;
  private final DeliveryMetrics metrics;
  private final StateMetrics stateMetrics;
  private final Loop loop;
  private final CompletableFuture<Consensus> consensus = new CompletableFuture<>();
  private volatile Store store;
  private volatile Dispatcher dispatcher;
  private volatile BooleanSupplier consumersKeepUp = () -> true;
  private volatile long timers;
  private volatile int waitingPolls;
  private volatile long writeCacheBytes;

  private Dispatch(
      Path directory,
      Budget budget,
      TimeSource time,
      MetricRegistry registry,
      Consumer<Throwable> onFatal) {
    this.directory = directory;
    this.budget = budget;
    this.time = time;
    this.metrics = new DeliveryMetrics(registry, time);
    this.stateMetrics = new StateMetrics(registry);
    this.store = openStore(null);
    this.dispatcher = newDispatcher();
    this.loop = new Loop(this::advance, this::idleNanos, onFatal);
    registry.register("dispatch.timers", (Gauge<Long>) () -> timers);
    registry.register("dispatch.waiting-polls", (Gauge<Integer>) () -> waitingPolls);
    registry.register("store.write-cache-bytes", (Gauge<Long>) () -> writeCacheBytes);
    StateMetrics.watch(() -> store, registry);
  }

  /**
   * Opens an empty state.
   *
   * @param stateDirectory for the working copy of the database; whatever it holds is lost
   * @param onFatal told, on the dispatch thread, of a failure after which the node must stop
   */
  public static Dispatch open(
      Path stateDirectory,
      Budget budget,
      TimeSource time,
      MetricRegistry metrics,
      Consumer<Throwable> onFatal) {
    Dispatch dispatch = new Dispatch(stateDirectory, budget, time, metrics, onFatal);
    dispatch.loop.start();
    return dispatch;
  }

  /** Connects it to the log. Entries may be applied before this; proposals wait for it. */
  public void start(Consensus log) {
    consensus.complete(log);
  }

  @Override
  public void holdLargeRepliesUnless(BooleanSupplier consumersKeepUp) {
    this.consumersKeepUp = consumersKeepUp;
  }

  /** Has the timers looked at now, after a clock was moved by hand. */
  public void clockMoved() {
    loop.post(() -> {});
  }

  @Override
  public List<Reply> apply(Entry entry, boolean awaited) {
    return loop.call(
        () -> {
          List<Reply> replies = dispatcher.apply(entry, awaited);
          hintAtRoom();
          return replies;
        });
  }

  @Override
  public Optional<Command> screen(Command command) {
    return dispatcher.screen(command);
  }

  @Override
  public void onLeaderStart() {
    Uninterruptibles.sleepUninterruptibly(
        Duration.ofNanos(loop.call(() -> dispatcher.nanosUntilLeadable())));
    loop.execute(() -> dispatcher.lead());
  }

  @Override
  public void onLeaderStop() {
    if (!loop.isClosed()) {
      loop.execute(() -> dispatcher.follow());
    }
  }

  @Override
  public CompletableFuture<Void> saveSnapshot(Path snapshot) {
    return loop.call(() -> store.checkpoint(snapshot, Dispatch::startCheckpointThread));
  }

  /**
   * On the leader, saves a state that holds every write which was answered before this call, into a
   * new directory. Completes with nothing if it gave way to a snapshot, and must be tried again.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The inner future is composed at the end.
  public CompletableFuture<Optional<Store.Census>> saveCopy(Path copy) {
    return read(
            Scope.all(),
            reads -> {
              Store.Census census = store.census();
              return store
                  .spareCheckpoint(copy, Dispatch::startCheckpointThread)
                  .thenApply(isGood -> Optional.of(census).filter(any -> isGood));
            })
        .thenCompose(saved -> saved);
  }

  @Override
  public long unsavedBytes() {
    return writeCacheBytes;
  }

  private static void startCheckpointThread(Runnable task) {
    new Thread(task, "belfry-checkpoint").start();
  }

  @Override
  public void loadSnapshot(Path snapshot) {
    loop.execute(
        () -> {
          dispatcher.follow();
          store.close();
          store = openStore(snapshot);
          dispatcher = newDispatcher();
        });
  }

  @Override
  public CompletableFuture<EncodedDeliveries> receive(Poll poll) {
    Consensus log = consensus.getNow(null);
    if (log == null) {
      return CompletableFuture.failedFuture(Dispatcher.notLeader());
    }
    Caller caller = new Caller(poll, log, loop::afterwards, metrics);
    long askedNanos = time.monotonicNanos();
    loop.post(() -> dispatcher.poll(poll, caller, askedNanos));
    whenDone(
        caller.response, answered -> {}, failure -> loop.post(() -> dispatcher.abandon(caller)));
    return caller.response;
  }

  @Override
  public CompletableFuture<Optional<Job>> getJob(String queue, String id) {
    return read(new Scope.OneJob(queue, id), reads -> reads.job(queue, id));
  }

  @Override
  public CompletableFuture<JobPage> listJobs(JobQuery query) {
    return read(new Scope.OneQueue(query.queue()), reads -> reads.jobs(query));
  }

  @Override
  public CompletableFuture<Optional<Queue>> getQueue(String name) {
    return read(new Scope.OneQueue(name), reads -> reads.queue(name));
  }

  @Override
  public CompletableFuture<List<Queue>> listQueues(String after, int limit) {
    return read(new Scope.Page(after, limit), reads -> reads.queues(after, limit));
  }

  private <T> CompletableFuture<T> read(Scope scope, Function<Reads, T> query) {
    CompletableFuture<T> result = new CompletableFuture<>();
    Runnable task =
        () -> {
          T answer = query.apply(dispatcher.reads());
          loop.afterwards(() -> result.complete(answer));
        };
    var read =
        new HeldReads.Read(
            scope, task, cause -> loop.afterwards(() -> result.completeExceptionally(cause)));
    whenDone(
        consensus.thenCompose(Consensus::readBarrier),
        confirmed -> loop.post(() -> dispatcher.submit(read)),
        result::completeExceptionally);
    return result;
  }

  private void propose(Command command, Consumer<Reply> onReply, Consumer<Throwable> onFailure) {
    whenDone(
        consensus.thenCompose(log -> log.propose(command)),
        reply -> loop.post(() -> onReply.accept(reply)),
        failure -> loop.post(() -> onFailure.accept(failure)));
  }

  private void advance() {
    dispatcher.advance();
    Consensus log = consensus.getNow(null);
    if (log != null) {
      dispatcher.nanosToNextLease().ifPresent(log::expectLease);
    }
    hintAtRoom();
    timers = dispatcher.timers();
    waitingPolls = dispatcher.waitingPolls();
    writeCacheBytes = store.writeCacheBytes();
  }

  private void hintAtRoom() {
    Consensus log = consensus.getNow(null);
    if (log != null) {
      log.awaitRoom(dispatcher.awaitsRoom());
    }
  }

  private long idleNanos() {
    return dispatcher.idleNanos();
  }

  private Dispatcher newDispatcher() {
    return new Dispatcher(
        store,
        budget.maxTimers(),
        time,
        this::propose,
        () -> consumersKeepUp.getAsBoolean(),
        stateMetrics::count);
  }

  private Store openStore(@Nullable Path snapshot) {
    return Store.open(directory, snapshot, budget.writeCacheBytes(), budget.rocksDbBytes());
  }

  /** Passes on a future's outcome. Neither callback may throw. */
  @SuppressWarnings("FutureReturnValueIgnored")
  static <T> void whenDone(
      CompletableFuture<T> future, Consumer<T> onResult, Consumer<Throwable> onFailure) {
    future.whenComplete(
        (result, failure) -> {
          if (failure == null) {
            onResult.accept(result);
          } else {
            Throwable cause = failure instanceof CompletionException ? failure.getCause() : null;
            onFailure.accept(cause == null ? failure : cause);
          }
        });
  }

  /** Close the log first, so that no entry is on its way here. */
  @Override
  public void close() {
    loop.close();
    store.close();
  }
}
