package io.belfry.examples;

import io.belfry.client.Belfry;
import io.belfry.client.Codec;
import io.belfry.client.JobQueue;
import io.belfry.client.NewJob;
import io.belfry.client.Repeat;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;

/** Announces one thing at a wall-clock time in Shanghai, and another every weekday at nine. */
public final class Announcement {
  private static final ZoneId ZONE = ZoneId.of("Asia/Shanghai");

  private final JobQueue<String> announcements;
  private final Story story;

  /** Starts a worker, which runs until the client is closed. */
  Announcement(Belfry belfry, Story story) {
    this.story = story;
    announcements = belfry.queue("example-announcements", Codec.text());
    announcements.consume(job -> story.tell("announced: " + job.payload()));
  }

  void announceAt(LocalDateTime wallClockTime, String text) {
    announcements.schedule(text, wallClockTime.atZone(ZONE).toInstant());
    story.tell("planned for " + wallClockTime.atZone(ZONE));
  }

  /** Safe to call at every start, because the job takes the place of the one with its id. */
  void announceEveryWeekday(String id, String text) {
    Repeat atNine = Repeat.cron("0 9 * * MON-FRI", ZONE);
    Instant first =
        announcements.schedule(NewJob.of(id, text).withRepeat(atNine).replacing()).dueTime();
    story.tell("every weekday from " + first.atZone(ZONE));
  }

  void stop(String id) {
    announcements.cancel(id);
    story.tell(id + " stopped");
  }

  static void play(Belfry belfry, Story story) throws InterruptedException {
    Announcement board = new Announcement(belfry, story);
    board.announceEveryWeekday("opening", "we are open");
    board.announceAt(
        LocalDateTime.now(ZONE).truncatedTo(ChronoUnit.SECONDS).plusSeconds(3), "the sale starts");
    story.waitFor("announced: the sale starts");

    // Otherwise the series would outlive this program.
    board.stop("opening");
  }

  public static void main(String[] args) throws InterruptedException {
    try (Belfry belfry = Belfry.connect(Servers.ADDRESSES)) {
      play(belfry, new Story());
    }
  }
}
