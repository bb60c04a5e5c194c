package io.belfry.jepsen.workload;

import io.belfry.jepsen.history.Times;
import io.belfry.v1.CancelRequest;
import io.belfry.v1.ScheduleBatchRequest;
import io.belfry.v1.ScheduleRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;

/** Actors that fill a queue with jobs under new ids, and cancel some just as they fall due. */
final class Producers {
  private static final int MAX_DELAY_MS = 3000;
  private static final int RACING_DELAY_MS = 200;

  private final String queue;
  private final BlockingQueue<String> toCancel = new ArrayBlockingQueue<>(1000);

  Producers(String queue) {
    this.queue = queue;
  }

  Actor inBatches(Role<?> role, int count) {
    return () ->
        role.caller.call(ScheduleBatchRequest.newBuilder().addAllJobs(jobs(role, count)).build());
  }

  Actor oneByOne(Role<ClientCaller> role, int count) {
    return () -> role.caller.scheduleAtOnce(jobs(role, count));
  }

  Actor canceller(Role<?> role) {
    return () -> {
      List<String> ids = new ArrayList<>();
      if (toCancel.drainTo(ids) > 0) {
        role.caller.call(CancelRequest.newBuilder().setQueue(queue).addAllIds(ids).build());
      }
    };
  }

  private List<ScheduleRequest> jobs(Role<?> role, int count) {
    List<ScheduleRequest> jobs = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      String id = role.token();
      int delayMs = role.chance(10) ? 0 : role.random.nextInt(MAX_DELAY_MS);
      String payload = "for " + id + (role.chance(1) ? " ü".repeat(300) : "");
      ScheduleRequest.Builder job = Requests.job(queue, id, payload, delayMs);
      if (role.chance(20)) {
        job.setDueTime(Times.timestamp(role.recorder.clusterTimeMs() + delayMs));
        job.putHeaders("from", role.name());
      }
      if (delayMs < RACING_DELAY_MS && role.chance(30)) {
        var unused = toCancel.offer(id);
      }
      jobs.add(job.build());
    }
    return jobs;
  }
}
