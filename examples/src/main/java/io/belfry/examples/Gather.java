package io.belfry.examples;

import io.belfry.client.Belfry;
import io.belfry.client.Codec;
import io.belfry.client.GatherOutcome;
import io.belfry.client.Job;
import io.belfry.client.JobQueue;
import java.time.Duration;
import java.util.UUID;

/** Waits for the fares of three carriers, or goes on with those that came before the time-out. */
public final class Gather {
  private static final int CARRIERS = 3;
  private static final Duration TIMEOUT = Duration.ofSeconds(5);

  private final JobQueue<Integer> searches;
  private final Story story;

  /** Starts a worker, which runs until the client is closed. */
  Gather(Belfry belfry, Story story) {
    this.story = story;
    searches = belfry.queue("example-fare-searches", Codec.json(Integer.class));
    searches.consume(this::showFares);
  }

  /** Any process may send a part. The first one starts the time-out. */
  void offer(String search, String carrier, int fare) {
    GatherOutcome outcome = searches.gather(search, carrier, fare, CARRIERS, TIMEOUT).outcome();
    if (outcome == GatherOutcome.LATE) {
      story.tell("too late: " + carrier);
    }
  }

  private void showFares(Job<Integer> search) {
    story.tell((search.isComplete() ? "all fares are in: " : "time is up: ") + search.parts());
  }

  static void play(Belfry belfry, Story story) throws InterruptedException {
    Gather agency = new Gather(belfry, story);

    // A finished search is remembered for an hour, so each needs a new id.
    String quick = UUID.randomUUID().toString();
    agency.offer(quick, "bus", 20);
    agency.offer(quick, "train", 45);
    agency.offer(quick, "plane", 90);
    story.waitFor("all fares are in");

    String slow = UUID.randomUUID().toString();
    agency.offer(slow, "bus", 25);
    agency.offer(slow, "train", 50);
    story.waitFor("time is up");
    agency.offer(slow, "plane", 95);
  }

  public static void main(String[] args) throws InterruptedException {
    try (Belfry belfry = Belfry.connect(Servers.ADDRESSES)) {
      play(belfry, new Story());
    }
  }
}
