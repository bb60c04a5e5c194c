package io.belfry.node.api;

import io.belfry.node.engine.Timestamps;
import io.belfry.node.model.Schedule;
import io.belfry.node.model.Scheduled;
import io.belfry.v1.ScheduleBatchResponse;
import io.belfry.v1.ScheduleResponse;
import java.util.List;

/** Spells out the engine's brief answer to a Schedule, with the ids that the caller sent. */
final class ScheduleAnswers {
  private ScheduleAnswers() {}

  static ScheduleBatchResponse of(List<NewJob> jobs, Scheduled answer) {
    ScheduleBatchResponse.Builder response = ScheduleBatchResponse.newBuilder();
    Timestamps dueTimes = new Timestamps();
    long dueTimeMs = 0;
    int generated = 0;
    for (int i = 0; i < jobs.size(); i++) {
      Schedule.Item item = jobs.get(i).item();
      dueTimeMs += answer.getDueTimeStepsMs(i);
      response.addResults(
          ScheduleResponse.newBuilder()
              // A repeat has generated ids of its own, and is owed those of the first call.
              .setId(item.getGeneratedId() ? answer.getGeneratedIds(generated++) : item.getId())
              .setOutcomeValue(answer.getOutcomes(i))
              .setDueTime(dueTimes.of(dueTimeMs))
              .setStateValue(answer.getStates(i))
              .setPreviousStateValue(answer.getPreviousStates(i))
              .build());
    }
    return response.build();
  }
}
