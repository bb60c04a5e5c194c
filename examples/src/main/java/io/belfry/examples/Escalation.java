package io.belfry.examples;

import io.belfry.client.Belfry;
import io.belfry.client.Codec;
import io.belfry.client.JobQueue;
import io.belfry.client.NewJob;
import java.time.Duration;
import java.util.List;

/** Takes an open ticket to the manager after one day, and to the director after two. */
public final class Escalation {
  record Notice(String ticket, String recipient) {}

  private final JobQueue<Notice> notices;
  private final Story story;

  /** Starts a worker, which runs until the client is closed. */
  Escalation(Belfry belfry, Story story) {
    this.story = story;
    notices = belfry.queue("example-escalations", Codec.json(Notice.class));
    notices.consume(job -> send(job.payload()));
  }

  void open(String ticket, Duration day) {
    notices.scheduleAll(
        List.of(notice(ticket, "manager", day), notice(ticket, "director", day.multipliedBy(2))));
    story.tell(ticket + " opened");
  }

  void resolve(String ticket) {
    // Without the slash, resolving ticket-4 would cancel the notices of ticket-42 too.
    story.tell(ticket + " resolved, which cancels " + notices.cancelPrefix(ticket + "/").keySet());
  }

  private static NewJob<Notice> notice(String ticket, String recipient, Duration delay) {
    return NewJob.of(ticket + "/" + recipient, new Notice(ticket, recipient)).withDelay(delay);
  }

  private void send(Notice notice) {
    story.tell(notice.ticket() + " goes to the " + notice.recipient());
  }

  static void play(Belfry belfry, Story story) throws InterruptedException {
    Escalation desk = new Escalation(belfry, story);
    desk.open("ticket-4", Duration.ofDays(1));

    // Nobody answers this one, so a second stands in for the day.
    desk.open("ticket-42", Duration.ofSeconds(1));
    desk.resolve("ticket-4");
    story.waitFor("ticket-42 goes to the director");
  }

  public static void main(String[] args) throws InterruptedException {
    try (Belfry belfry = Belfry.connect(Servers.ADDRESSES)) {
      play(belfry, new Story());
    }
  }
}
