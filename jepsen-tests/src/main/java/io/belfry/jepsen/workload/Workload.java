package io.belfry.jepsen.workload;

import static io.belfry.jepsen.history.Times.duration;

import io.belfry.client.Belfry;
import io.belfry.client.Worker;
import io.belfry.jepsen.history.Call;
import io.belfry.jepsen.history.Recorder;
import io.belfry.v1.QueueSettings;
import io.belfry.v1.ReceiveRequest;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** The cast of a round, which offers about 500 jobs a second. The round's thread calls it. */
public final class Workload implements AutoCloseable {
  /** Most of the jobs, each under an id of its own. */
  private static final String BULK = "bulk";

  /** A few ids at a time, and every kind of call. */
  private static final String CONTENDED = "contended";

  /** Its consumers always wait, so its jobs are reserved, and some are touched just then. */
  private static final String PROMPT = "prompt";

  /** Paused and throttled. */
  private static final String LIMITED = "limited";

  /** Consumed by the Java client's worker. */
  private static final String WORKED = "worked";

  private static final Duration CLIENT_TIMEOUT = Duration.ofSeconds(6);
  private static final long STOP_TIMEOUT_SECONDS = 120;

  /** How much lost time a producer makes up for after an outage. */
  private static final long CATCH_UP_US = 4_000_000;

  private final Recorder recorder;
  private final Random seeds;
  private final List<ManagedChannel> channels;
  private final Belfry belfry;
  private final Set<String> queues =
      new ConcurrentSkipListSet<>(List.of(BULK, CONTENDED, PROMPT, LIMITED, WORKED));
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<Future<?>> actors = new ArrayList<>();
  private final Caller admin;
  private @Nullable Worker worker;
  private volatile boolean stopping;

  public Workload(List<String> servers, long seed, Recorder recorder) {
    this.recorder = recorder;
    seeds = new Random(seed);
    channels =
        servers.stream()
            .map(server -> Grpc.newChannelBuilder(server, InsecureChannelCredentials.create()))
            .map(builder -> builder.directExecutor().build())
            .toList();
    belfry = Belfry.builder(String.join(",", servers)).timeout(CLIENT_TIMEOUT).build();
    admin = new StubCaller("admin", channels, recorder, new Random(seeds.nextLong()));
  }

  public void start() throws InterruptedException {
    configure(BULK, quickRetries().setRetention(duration(20_000)));
    configure(CONTENDED, quickRetries().setRetention(duration(1000)).setMaxAttempts(3));
    configure(PROMPT, quickRetries().setRetention(duration(20_000)));
    configure(LIMITED, quickRetries().setMaxRate(5).setMaxLeased(3));
    configure(WORKED, quickRetries().setLease(duration(3000)));

    Producers bulk = new Producers(BULK);
    produce(200, bulk.inBatches(stub("batch-1"), 60));
    produce(400, bulk.inBatches(client("batch-2"), 50));
    produce(100, bulk.oneByOne(client("single"), 6));
    every(300, bulk.canceller(stub("canceller")));
    ReceiveRequest bulkPoll = Requests.receive(BULK, 400, 500, 3000);
    every(200, new Consumer(stub("bulk-1"), bulkPoll, 1));
    every(400, new Consumer(client("bulk-2"), bulkPoll, 1));

    every(150, new Rival(stub("rival-1"), CONTENDED));
    every(150, new Rival(stub("rival-2"), CONTENDED));
    every(150, new Rival(client("rival-3"), CONTENDED));
    ReceiveRequest contendedPoll = Requests.receive(CONTENDED, 5, 500, 300);
    every(100, new Consumer(stub("taker-1"), contendedPoll, 50));
    every(200, new Consumer(client("taker-2"), contendedPoll, 50));

    every(200, new Latecomer(stub("latecomer"), PROMPT));
    ReceiveRequest promptPoll = Requests.receive(PROMPT, 2, 1000, 3000);
    every(20, new Consumer(stub("prompt-1"), promptPoll, 0));
    every(20, new Consumer(client("prompt-2"), promptPoll, 0));

    every(1000, new Producers(LIMITED).inBatches(stub("filler"), 8));
    every(1500, new Throttler(stub("throttler"), LIMITED));
    ReceiveRequest limitedPoll = Requests.receive(LIMITED, 10, 300, 1000);
    every(400, new Consumer(stub("limited-1"), limitedPoll, 25));
    every(400, new Consumer(client("limited-2"), limitedPoll, 25));

    every(500, new Producers(WORKED).inBatches(client("feeder"), 3));
    worker = client(Call.WORKER).caller.consume(WORKED);

    every(400, new QueueDeleter(stub("deleter-1"), queues));
    every(400, new QueueDeleter(client("deleter-2"), queues));
    every(300, new Repeater(stub("repeater")));
  }

  /** Stops the actors, takes all jobs that are left within the limit, and lists what remains. */
  public void drain(Duration limit)
      throws InterruptedException, ExecutionException, TimeoutException {
    stopping = true;
    for (Future<?> actor : actors) {
      actor.get(STOP_TIMEOUT_SECONDS, TimeUnit.SECONDS);
    }
    if (worker != null) {
      worker.close();
    }
    configure(LIMITED, QueueSettings.newBuilder().setPaused(false).setMaxRate(0).setMaxLeased(0));
    new Drain(admin, recorder).run(queues, limit);
  }

  @Override
  public void close() {
    stopping = true;
    threads.shutdownNow();
    belfry.close();
    channels.forEach(ManagedChannel::shutdownNow);
  }

  private static QueueSettings.Builder quickRetries() {
    return QueueSettings.newBuilder().setMinBackoff(duration(100)).setMaxBackoff(duration(500));
  }

  private void configure(String queue, QueueSettings.Builder settings) throws InterruptedException {
    var unused = Drain.insist(admin, Requests.update(queue, settings));
  }

  private Role<StubCaller> stub(String name) {
    StubCaller caller = new StubCaller(name, channels, recorder, new Random(seeds.nextLong()));
    return new Role<>(name, caller, new Random(seeds.nextLong()), recorder);
  }

  private Role<ClientCaller> client(String name) {
    return new Role<>(
        name, new ClientCaller(name, belfry, recorder), new Random(seeds.nextLong()), recorder);
  }

  private void every(long periodMs, Actor actor) {
    run(periodMs, 0, actor);
  }

  private void produce(long periodMs, Actor actor) {
    run(periodMs, CATCH_UP_US, actor);
  }

  private void run(long periodMs, long catchUpUs, Actor actor) {
    actors.add(
        threads.submit(
            () -> {
              long nextUs = recorder.nowUs();
              while (!stopping) {
                actor.step();
                nextUs = Math.max(nextUs + periodMs * 1000, recorder.nowUs() - catchUpUs);
                TimeUnit.MICROSECONDS.sleep(nextUs - recorder.nowUs());
              }
              return null;
            }));
  }
}
