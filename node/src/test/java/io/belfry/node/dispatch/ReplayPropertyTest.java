package io.belfry.node.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.belfry.node.model.Cancel;
import io.belfry.node.model.Command;
import io.belfry.node.model.DeleteQueue;
import io.belfry.node.model.Entry;
import io.belfry.node.model.Gather;
import io.belfry.node.model.Header;
import io.belfry.node.model.Nack;
import io.belfry.node.model.Policy;
import io.belfry.node.model.Reschedule;
import io.belfry.node.model.Rule;
import io.belfry.node.model.Schedule;
import io.belfry.node.model.When;
import io.belfry.v1.Delivery;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Replicas that differ in caches, snapshots and restarts end with the very same rows. */
class ReplayPropertyTest {
  private final List<Delivery> deliveries = new ArrayList<>();
  @TempDir Path directory;
  private Random random;

  static IntStream seeds() {
    return IntStream.rangeClosed(1, Integer.getInteger("seeds", 3));
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void replayReachesTheLiveState(int seed) {
    random = new Random(seed);
    try (Rig live = new Rig(directory.resolve("live"), 16 << 20, 1_000);
        Rig replica = new Rig(directory.resolve("replica"), random.nextInt(8_000), 4)) {
      String previous = "";
      for (int round = 0; round < 3; round++) {
        for (int step = 0; step < 700; step++) {
          step(live);
        }
        for (Entry entry : live.log.subList(replica.log.size(), live.log.size())) {
          replica.log.add(entry);
          replica.dispatcher.apply(entry, false);
          switch (random.nextInt(500)) {
            case 0 -> replica.restart();
            case 1 -> replica.digest();
            default -> {}
          }
        }
        String digest = live.digest();
        assertThat(replica.digest()).isEqualTo(digest).isNotEqualTo(previous);
        previous = digest;
      }
      assertThat(deliveries).anyMatch(delivery -> delivery.getJob().hasRepeat());
      assertThat(deliveries).anyMatch(delivery -> delivery.getJob().getPartsCount() > 0);
    }
  }

  private void step(Rig rig) {
    String queue = "q" + random.nextInt(2);
    switch (random.nextInt(60)) {
      case 0 -> rig.beginSnapshot(); // Entries go on being applied while it is saved.
      case 1, 2, 3, 4, 5 -> rig.finishSnapshot();
      case 6 -> rig.pass(random.nextInt(400_000));
      case 7, 8, 9, 10, 11, 12 -> rig.pass(random.nextInt(3_000));
      case 13, 14, 15, 16, 17, 18, 19, 20 -> deliveries.addAll(rig.receive(queue, 4));
      default -> {
        Command command = command(queue);
        String requestId = random.nextBoolean() ? "" : "r" + random.nextInt(400);
        rig.commit(
            command.toBuilder().setRequestId(requestId).setFingerprint(random.nextInt(2)).build());
      }
    }
  }

  private Command command(String queue) {
    Command.Builder command = Commands.on(queue);
    String id = "j" + random.nextInt(30);
    int dice = random.nextInt(100);
    if (dice < 35 || deliveries.isEmpty()) {
      return Commands.schedule(queue, job(id));
    } else if (dice < 55) {
      command.setGather(
          Gather.newBuilder()
              .setId(random.nextInt(8) == 0 ? id : "g" + random.nextInt(4))
              .setPart("p" + random.nextInt(40))
              .setPayload(ByteString.copyFromUtf8(id))
              .setExpectedParts(random.nextInt(20))
              .setTimeoutMs(random.nextInt(60_000)));
    } else if (dice < 72) {
      return Commands.ack(recent());
    } else if (dice < 85) {
      Delivery delivery = recent();
      command
          .setQueue(delivery.getJob().getQueue())
          .setNack(
              Nack.newBuilder()
                  .addClaims(Commands.claim(delivery))
                  .setError(random.nextBoolean() ? "" : id)
                  .setDead(random.nextInt(5) == 0)
                  .setJitterSeed(random.nextLong()));
    } else if (dice < 91) {
      command.setReschedule(
          Reschedule.newBuilder().setId(id).setWhen(When.newBuilder().setDelayMs(dice)));
    } else if (dice < 96) {
      command.setCancel(Cancel.newBuilder().setIdPrefix(random.nextBoolean() ? id : "g1"));
    } else if (dice < 99) {
      return Commands.update(
          queue, Policy.newBuilder().setRetentionMs(random.nextInt(9_000)).setMaxAttempts(2));
    } else {
      command.setDeleteQueue(DeleteQueue.newBuilder().setForce(random.nextInt(3) == 0));
    }
    return command.build();
  }

  private Schedule.Item.Builder job(String id) {
    Schedule.Item.Builder job =
        Commands.job(id, random.nextInt(4_000)).setReplace(random.nextBoolean());
    if (random.nextBoolean()) {
      job.getBodyBuilder().addHeaders(Header.newBuilder().setKey("k").setValue(id));
    }
    Rule.Builder rule =
        Rule.newBuilder().setLimit(random.nextInt(4)).setCatchUp(random.nextBoolean());
    return switch (random.nextInt(8)) {
      case 0 -> job.setRule(rule.setFixedRateMs(1_000));
      case 1 -> job.setRule(rule.setFixedDelayMs(1_000));
      case 2 -> job.setRule(rule.setCron("*/2 * * * * *"));
      default -> job;
    };
  }

  private Delivery recent() {
    return deliveries.get(deliveries.size() - 1 - random.nextInt(Math.min(8, deliveries.size())));
  }
}
