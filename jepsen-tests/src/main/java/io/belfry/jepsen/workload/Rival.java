package io.belfry.jepsen.workload;

import static io.belfry.jepsen.history.Times.duration;

import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import io.belfry.v1.CancelRequest;
import io.belfry.v1.GatherRequest;
import io.belfry.v1.Repeat;
import io.belfry.v1.RescheduleRequest;
import io.belfry.v1.ScheduleRequest;

/**
 * One of several actors that do everything to the same few ids. They move on to new ids every two
 * seconds, which keeps each id's history short enough to search.
 */
final class Rival implements Actor {
  private static final long GENERATION_US = 2_000_000;
  private static final String[] NAMES = {"a", "b", "c", "gather", "tick"};

  private final Role<?> role;
  private final String queue;

  Rival(Role<?> role, String queue) {
    this.role = role;
    this.queue = queue;
  }

  @Override
  public void step() throws InterruptedException {
    role.caller.call(choose(role.recorder.nowUs() / GENERATION_US));
  }

  private Message choose(long generation) {
    String prefix = generation + "/";
    String id = prefix + NAMES[role.random.nextInt(NAMES.length)];
    int delayMs = role.random.nextInt(600);
    int dice = role.random.nextInt(100);
    if (dice < 55) {
      if (id.endsWith("tick")) {
        return series(id, generation, delayMs);
      }
      return role.chance(id.endsWith("gather") ? 95 : 3) ? part(id) : job(id, delayMs);
    } else if (dice < 70) {
      return RescheduleRequest.newBuilder()
          .setQueue(queue)
          .setId(id)
          .setDelay(duration(delayMs))
          .build();
    } else if (dice < 77) {
      return CancelRequest.newBuilder().setQueue(queue).addIds(id).build();
    } else if (dice < 79) {
      return CancelRequest.newBuilder().setQueue(queue).setIdPrefix(prefix).build();
    } else if (dice < 93) {
      return Requests.get(queue, id);
    }
    return Requests.list(queue).setIdPrefix(prefix).build();
  }

  private Message job(String id, int delayMs) {
    boolean replace = role.chance(40);
    return Requests.job(queue, id, role.token(), delayMs)
        .setReplace(replace)
        .setOnce(!replace && role.chance(30))
        .build();
  }

  private Message part(String id) {
    return GatherRequest.newBuilder()
        .setQueue(queue)
        .setId(id)
        .setPart("part-" + role.random.nextInt(4))
        .setPayload(ByteString.copyFromUtf8(role.token()))
        .setExpectedParts(2 + role.random.nextInt(2))
        .setTimeout(duration(200 + role.random.nextInt(1000)))
        .build();
  }

  /** All rivals give an id the same rule, as the instances of an application do at each start. */
  private Message series(String id, long generation, int delayMs) {
    ScheduleRequest.Builder job = Requests.job(queue, id, role.token(), delayMs);
    Repeat.Builder rule = Repeat.newBuilder().setLimit(4);
    switch ((int) (generation % 5)) {
      case 0 -> rule.setFixedRate(duration(300));
      case 1 -> rule.setFixedRate(duration(300)).setCatchUp(true);
      case 2 -> rule.setFixedDelay(duration(200));
      default -> {
        rule.setCron("* * * * * *").setCatchUp(generation % 5 == 3);
        job.clearDelay();
      }
    }
    return job.setRepeat(rule).setReplace(role.chance(50)).build();
  }
}
