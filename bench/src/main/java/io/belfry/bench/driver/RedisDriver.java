package io.belfry.bench.driver;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.Response;

/**
 * A delay queue made of two sorted sets, a hash and Lua scripts, through Jedis. As in Belfry's
 * client, calls that wait together travel as one batch: one script call and one confirmation.
 */
final class RedisDriver implements Driver, AutoCloseable {
  private static final int PRODUCER_CONNECTIONS = 4;
  private static final int TIMEOUT_MS = 60_000;
  private static final int POLL_MS = 1;
  private static final int LEASE_MS = 30_000;
  private static final List<byte[]> KEYS = List.of(text("due"), text("leased"), text("payloads"));

  /** Takes each job's id and payload, then each job's due time and id. */
  private static final String SCHEDULE =
      """
      redis.call('HSET', KEYS[3], unpack(ARGV, 1, #ARGV / 2))
      return redis.call('ZADD', KEYS[1], 'NX', unpack(ARGV, #ARGV / 2 + 1))""";

  /** Takes the time, the end of the lease and the most jobs, and returns payloads. */
  private static final String RECEIVE =
      """
      local ids = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', ARGV[1], 'LIMIT', 0, ARGV[3])
      if #ids == 0 then return ids end
      local leases = {}
      for i, id in ipairs(ids) do leases[2 * i - 1] = ARGV[2]; leases[2 * i] = id end
      redis.call('ZREMRANGEBYRANK', KEYS[1], 0, #ids - 1)
      redis.call('ZADD', KEYS[2], unpack(leases))
      return redis.call('HMGET', KEYS[3], unpack(ids))""";

  /** Takes ids, and removes them from the sorted set with the number filled in. */
  private static final String REMOVE =
      """
      redis.call('HDEL', KEYS[3], unpack(ARGV))
      return redis.call('ZREM', KEYS[%d], unpack(ARGV))""";

  private record Write(Job job, boolean isCancel, CompletableFuture<Void> done) {}

  /** A call of a script by its hash, and how many jobs it must say that it changed. */
  private record Call(String script, List<byte[]> arguments, long jobs) {}

  private final int port;
  private final boolean synced;
  private final Jedis direct;
  private final String scheduleScript;
  private final String receiveScript;
  private final String cancelScript;
  private final String ackScript;
  private final BlockingQueue<Write> writes = new ArrayBlockingQueue<>(WINDOW);
  private final ExecutorService producers = Executors.newFixedThreadPool(PRODUCER_CONNECTIONS);

  RedisDriver(int port, boolean synced) {
    this.port = port;
    this.synced = synced;
    direct = open();
    scheduleScript = direct.scriptLoad(SCHEDULE);
    receiveScript = direct.scriptLoad(RECEIVE);
    cancelScript = direct.scriptLoad(REMOVE.formatted(1));
    ackScript = direct.scriptLoad(REMOVE.formatted(2));
    for (int i = 0; i < PRODUCER_CONNECTIONS; i++) {
      producers.execute(this::sendWrites);
    }
  }

  @Override
  public CompletableFuture<?> schedule(Job job) {
    return enqueue(new Write(job, false, new CompletableFuture<>()));
  }

  @Override
  public void scheduleAndWait(Job job) {
    change(direct, List.of(scheduling(List.of(job))));
  }

  @Override
  public CompletableFuture<?> cancel(Job job) {
    return enqueue(new Write(job, true, new CompletableFuture<>()));
  }

  @Override
  public Receiver receiver(int maxJobs) {
    Jedis connection = open();
    return new Receiver() {
      private List<Job> held = List.of();

      @Override
      public List<Job> receive() throws InterruptedException {
        if (held.isEmpty()) {
          Thread.sleep(POLL_MS);
        }
        long nowMs = System.currentTimeMillis();
        List<byte[]> arguments = List.of(text(nowMs), text(nowMs + LEASE_MS), text(maxJobs));
        Object due = run(connection, List.of(new Call(receiveScript, arguments, 0))).get(0);
        held = ((List<?>) due).stream().map(payload -> Job.of((byte[]) payload)).toList();
        return held;
      }

      @Override
      public void ack() {
        change(connection, List.of(removing(ackScript, held)));
      }

      @Override
      public void close() {
        connection.close();
      }
    };
  }

  @Override
  public long unfinished() {
    return direct.zcard(KEYS.get(0)) + direct.zcard(KEYS.get(1));
  }

  @Override
  public void close() {
    producers.shutdownNow();
    direct.close();
  }

  private CompletableFuture<?> enqueue(Write write) {
    writes.add(write);
    return write.done;
  }

  private void sendWrites() {
    try (Jedis connection = open()) {
      while (true) {
        List<Write> batch = new ArrayList<>(List.of(writes.take()));
        writes.drainTo(batch, WINDOW / PRODUCER_CONNECTIONS - 1);
        List<Job> schedules = new ArrayList<>();
        List<Job> cancels = new ArrayList<>();
        batch.forEach(write -> (write.isCancel ? cancels : schedules).add(write.job));
        try {
          change(connection, List.of(scheduling(schedules), removing(cancelScript, cancels)));
          batch.forEach(write -> write.done.complete(null));
        } catch (RuntimeException e) {
          batch.forEach(write -> write.done.completeExceptionally(e));
        }
      }
    } catch (InterruptedException closed) {
      Thread.currentThread().interrupt();
    }
  }

  private Call scheduling(List<Job> jobs) {
    List<byte[]> arguments = new ArrayList<>(4 * jobs.size());
    for (Job job : jobs) {
      arguments.add(text(job.id()));
      arguments.add(job.payload());
    }
    for (int i = 0; i < jobs.size(); i++) {
      arguments.add(text(jobs.get(i).dueTimeMs()));
      arguments.add(arguments.get(2 * i));
    }
    return new Call(scheduleScript, arguments, jobs.size());
  }

  private static Call removing(String script, List<Job> jobs) {
    return new Call(script, jobs.stream().map(job -> text(job.id())).toList(), jobs.size());
  }

  private void change(Jedis connection, List<Call> calls) {
    List<Call> needed = calls.stream().filter(call -> call.jobs > 0).toList();
    List<Long> expected = needed.stream().map(Call::jobs).toList();
    List<?> changed = run(connection, needed);
    checkState(changed.equals(expected), "Redis changed %s jobs, not %s", changed, expected);
  }

  /** Sends the calls and their confirmation in one round trip, and returns the calls' results. */
  private List<?> run(Jedis connection, List<Call> calls) {
    List<Response<?>> replies = new ArrayList<>();
    try (Pipeline pipeline = connection.pipelined()) {
      calls.forEach(call -> replies.add(pipeline.evalsha(text(call.script), KEYS, call.arguments)));
      if (synced) {
        // WAITAOF gives the promise, but without WAIT it can stall for most of a second.
        replies.add(pipeline.waitReplicas(1, 0));
        replies.add(pipeline.waitAOF(1, 1, 0));
      }
    }
    // Reading a reply throws if it is an error.
    return replies.stream().map(Response::get).toList().subList(0, calls.size());
  }

  private Jedis open() {
    return new Jedis(Deployment.HOST, port, TIMEOUT_MS);
  }

  private static byte[] text(Object value) {
    return value.toString().getBytes(UTF_8);
  }
}
