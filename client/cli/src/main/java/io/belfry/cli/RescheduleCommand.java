package io.belfry.cli;

import io.belfry.cli.text.Json;
import java.time.Instant;
import java.time.ZoneId;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Move a job to another time.",
      "It must be scheduled, ready or dead. It keeps its payload, and a dead job gets its attempts"
          + " back."
    },
    footer = {
      "  belfry reschedule orders order-42 --in 1h",
      "  belfry reschedule news launch --at \"2027-03-02 09:00\" --zone Asia/Shanghai"
    })
final class RescheduleCommand extends Action.OnQueue {
  @Parameters(index = "1", paramLabel = "ID", description = "The job's id.")
  String id = "";

  @Mixin final When when = new When();

  RescheduleCommand(Session session) {
    super(session);
  }

  @Override
  Exit run() {
    ZoneId zone = when.zoneOr(shell.zone());
    Instant wanted = when.dueTime(zone);
    Instant dueTime;
    if (wanted != null) {
      dueTime = queue().reschedule(id, wanted);
    } else if (when.delay != null) {
      dueTime = queue().reschedule(id, when.delay);
    } else {
      throw Failure.badInput("give --in or --at; --in 0 makes the job due now");
    }
    session.report(
        new Json().with("queue", queueName).with("id", id).with("due_time", dueTime),
        "Moved " + id + " in " + queueName + ", due " + Session.timeFromNow(dueTime, zone) + ".");
    return Exit.OK;
  }
}
