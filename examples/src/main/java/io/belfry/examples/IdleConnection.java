package io.belfry.examples;

import io.belfry.client.Belfry;
import io.belfry.client.Codec;
import io.belfry.client.JobQueue;
import io.belfry.client.NewJob;
import java.time.Duration;

/**
 * Drops a connection that has been silent for too long. Each heartbeat pushes the time-out back.
 */
public final class IdleConnection {
  private static final Duration IDLE_LIMIT = Duration.ofSeconds(6);

  private final JobQueue<String> timeouts;

  /** Starts a worker, which runs until the client is closed. */
  IdleConnection(Belfry belfry, Story story) {
    timeouts = belfry.queue("example-idle-connections", Codec.text());
    timeouts.consume(job -> story.tell(job.id() + " is dropped"));
  }

  /** The first heartbeat creates the connection's one job, and each later one takes its place. */
  void heartbeat(String connection) {
    timeouts.schedule(NewJob.of(connection, "").withDelay(IDLE_LIMIT).replacing());
  }

  void logOut(String connection) {
    timeouts.cancel(connection);
  }

  static void play(Belfry belfry, Story story) throws InterruptedException {
    IdleConnection gateway = new IdleConnection(belfry, story);
    gateway.heartbeat("laptop");
    gateway.heartbeat("phone");
    story.tell("laptop and phone connect; only the laptop sends heartbeats");

    while (!story.hasTold("phone is dropped")) {
      gateway.heartbeat("laptop");
      Thread.sleep(200);
    }
    gateway.logOut("laptop");
    story.tell("laptop logs out");
  }

  public static void main(String[] args) throws InterruptedException {
    try (Belfry belfry = Belfry.connect(Servers.ADDRESSES)) {
      play(belfry, new Story());
    }
  }
}
