package io.belfry.bench.driver;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.redisson.Redisson;
import org.redisson.api.RBlockingQueue;
import org.redisson.api.RDelayedQueue;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.ByteArrayCodec;
import org.redisson.config.Config;

/** Redisson's delayed queue, which feeds a blocking queue. */
@SuppressWarnings("deprecation") // Its successor is not in the free edition.
final class RedissonDriver implements Driver, AutoCloseable {
  private final RedissonClient client;
  private final RBlockingQueue<byte[]> ready;
  private final RDelayedQueue<byte[]> delayed;

  RedissonDriver(int port) {
    Config config = new Config().setNettyThreads(Runtime.getRuntime().availableProcessors());
    config
        .useSingleServer()
        .setAddress("redis://" + Deployment.HOST + ":" + port)
        .setTimeout(60_000);
    client = Redisson.create(config);
    ready = client.getBlockingQueue("ready", ByteArrayCodec.INSTANCE);
    delayed = client.getDelayedQueue(ready);
  }

  @Override
  public CompletableFuture<?> schedule(Job job) {
    return delayed.offerAsync(job.payload(), job.delayMs(), MILLISECONDS).toCompletableFuture();
  }

  @Override
  public Receiver receiver(int maxJobs) {
    return new Receiver() {
      /** Outlasts an interrupt, as a pop that was given up on would swallow a later job. */
      @Override
      public List<Job> receive() {
        List<byte[]> payloads = new ArrayList<>();
        if (ready.drainToAsync(payloads, maxJobs).toCompletableFuture().join() > 0) {
          return payloads.stream().map(Job::of).toList();
        }
        byte[] next = ready.pollAsync(1, SECONDS).toCompletableFuture().join();
        return next == null ? List.of() : List.of(Job.of(next));
      }

      @Override
      public void ack() {
        // There is no ack: a job that was received has left Redis.
      }
    };
  }

  @Override
  public long unfinished() {
    return (long) delayed.size() + ready.size();
  }

  @Override
  public void close() {
    delayed.destroy();
    client.shutdown(0, 1, SECONDS);
  }
}
