package io.belfry.node.dispatch;

import static io.belfry.v1.CancelResponse.Outcome.OUTCOME_CANCELLED;
import static io.belfry.v1.JobState.JOB_STATE_LEASED;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Timestamp;
import io.belfry.node.model.Cancel;
import io.belfry.node.model.Command;
import io.belfry.node.model.DeleteQueue;
import io.belfry.node.model.Entry;
import io.belfry.node.model.Gather;
import io.belfry.node.model.Nack;
import io.belfry.node.model.Policy;
import io.belfry.node.model.Reply;
import io.belfry.node.model.Reschedule;
import io.belfry.node.model.When;
import io.belfry.v1.Delivery;
import io.belfry.v1.Job;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random calls, a millisecond apart, on jobs that are about to be due. */
class ReservationPropertyTest {
  private static final int ROUNDS = 60;
  private static final int ROUND_MS = 60;

  @TempDir Path directory;
  private Random random;
  private int requests;

  static IntStream seeds() {
    return IntStream.rangeClosed(1, Integer.getInteger("seeds", 5));
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void noAnswerOrDeliveryDiffersFromThoseOfALeaderThatReservesNothing(int seed) {
    random = new Random(seed);
    try (Rig reserving = new Rig(directory.resolve("reserving"), random.nextInt(20_000), 400);
        Rig plain = new Rig(directory.resolve("plain"), 1 << 20, 400)) {
      plain.runs = false;
      plain.restart();
      List<Rig.Answer> reservingPolls = new ArrayList<>();
      List<Rig.Answer> plainPolls = new ArrayList<>();
      for (int step = 0; step < ROUNDS * ROUND_MS; step++) {
        if (step % ROUND_MS == 0) {
          // A rest ends, and so the round can have reservations.
          reserving.elapsedMs += Reservations.REST_MS;
          plain.elapsedMs += Reservations.REST_MS;
        }
        if (plainPolls.size() < 3 && random.nextBoolean()) {
          // With one job for each poll, none waits for another to come due.
          Poll poll = new Poll("q", 1, Integer.MAX_VALUE, 0, "r" + ++requests);
          reservingPolls.add(reserving.poll(poll));
          plainPolls.add(plain.poll(poll));
        }
        reserving.pass(1);
        plain.pass(1);
        List<Delivery> given = takeDeliveries(reservingPolls);
        List<Delivery> expected = takeDeliveries(plainPolls);
        assertThat(given).map(Delivery::getJob).isEqualTo(jobsOf(expected));
        assertThat(given)
            .map(Delivery::getLeaseEndTime)
            .isEqualTo(expected.stream().map(Delivery::getLeaseEndTime).toList());
        for (int i = 0; i < given.size(); i++) {
          boolean acks = random.nextInt(10) > 0;
          assertThat(reserving.commit(settle(given.get(i), acks)))
              .isEqualTo(plain.commit(settle(expected.get(i), acks)));
        }
        if (random.nextInt(3) == 0) {
          Command command = command();
          assertThat(reserving.commit(command)).isEqualTo(plain.commit(command));
        }
      }
      assertThat(count(plain, Command.OperationCase.WITHDRAW)).isZero();
      assertThat(count(reserving, Command.OperationCase.WITHDRAW)).isGreaterThan(ROUNDS / 2);

      String digest = reserving.digest();
      try (Rig replica = new Rig(directory.resolve("replica"), 0, 4)) {
        reserving.log.forEach(entry -> replica.dispatcher.apply(entry, false));
        assertThat(replica.digest()).isEqualTo(digest);
      }
    }
  }

  private record Flight(Entry entry, Rig.Proposal proposal) {}

  private record Asked(Poll poll, Rig.Answer answer) {}

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void overASlowAndFailingLogEachJobIsCancelledOrGivenToOnePollAndNeverEarly(int seed) {
    random = new Random(seed);
    Set<String> cancelled = new HashSet<>();
    Map<String, String> holders = new HashMap<>();
    List<Asked> asked = new ArrayList<>();
    Deque<Flight> flights = new ArrayDeque<>();
    // The jobs of a lease that fails come back behind those of later ones.
    boolean logFails = seed % 2 == 0;
    Map<Long, Instant> dueByFence = new TreeMap<>();
    int jobs = 0;
    try (Rig rig = new Rig(directory, 1 << 20, 400)) {
      for (int step = 0; step < (ROUNDS + 5) * ROUND_MS; step++) {
        boolean busy = step < ROUNDS * ROUND_MS;
        rig.nowMs++;
        rig.elapsedMs++;
        if (step % ROUND_MS == 0) {
          rig.elapsedMs += Reservations.REST_MS;
        }
        if (busy && random.nextBoolean()) {
          rig.commit(Commands.schedule("q", Commands.job("j" + jobs++, 20 + random.nextInt(5))));
        }
        if (busy && random.nextInt(30) == 0) {
          Command cancel = Commands.cancel("q", "j" + (jobs - random.nextInt(14)));
          rig.proposals.add(
              new Rig.Proposal(cancel, reply -> noteCancel(reply, cancelled), failure -> {}));
        }
        if (asked.size() < 4) {
          Poll poll = new Poll("q", 1 + random.nextInt(9), Integer.MAX_VALUE, 0, "r" + ++requests);
          asked.add(new Asked(poll, rig.poll(poll)));
        } else if (busy && random.nextInt(80) == 0) {
          Asked old = asked.remove(random.nextInt(asked.size()));
          if (random.nextBoolean()) {
            rig.dispatcher.abandon(old.answer());
          } else {
            asked.add(old);
          }
          asked.add(new Asked(old.poll(), rig.poll(old.poll())));
        }
        rig.dispatcher.advance();
        while (!rig.proposals.isEmpty() && random.nextInt(4) > 0) {
          Rig.Proposal next = rig.proposals.remove();
          flights.add(new Flight(rig.stamp(next.command()), next));
        }
        while (!flights.isEmpty() && random.nextInt(3) > 0) {
          Flight flight = flights.remove();
          if (busy && logFails && random.nextInt(40) == 0) {
            flight.proposal().onFailure().accept(Dispatcher.notLeader());
          } else {
            flight.proposal().onReply().accept(rig.apply(flight.entry()));
          }
        }
        for (Asked call : List.copyOf(asked)) {
          if (call.answer().failure != null) {
            asked.set(asked.indexOf(call), new Asked(call.poll(), rig.poll(call.poll())));
          } else if (call.answer().deliveries != null) {
            asked.remove(call);
            for (Delivery delivery : call.answer().deliveries) {
              Job job = delivery.getJob();
              Timestamp due = job.getDueTime();
              dueByFence.put(
                  delivery.getFence(), Instant.ofEpochSecond(due.getSeconds(), due.getNanos()));
              assertThat(dueByFence.get(delivery.getFence()))
                  .isBeforeOrEqualTo(Instant.ofEpochMilli(rig.nowMs));
              assertThat(job.getAttempts()).isEqualTo(1);
              assertThat(holders.put(job.getId(), call.poll().requestId()))
                  .isIn(null, call.poll().requestId());
            }
          }
        }
      }
      if (!logFails) {
        assertThat(List.copyOf(dueByFence.values())).isSorted();
      }
      assertThat(rig.dispatcher.screen(Commands.update("q", Policy.newBuilder()))).isEmpty();
      assertThat(holders.keySet()).doesNotContainAnyElementsOf(cancelled);
      assertThat(rig.dispatcher.reads().queue("q").orElseThrow())
          .matches(queue -> queue.getReady() + queue.getScheduled() == 0);
      for (int i = 0; i < jobs; i++) {
        if (rig.dispatcher.reads().job("q", "j" + i).orElseThrow().getState() == JOB_STATE_LEASED) {
          assertThat(holders).containsKey("j" + i);
        }
      }
      assertThat(count(rig, Command.OperationCase.WITHDRAW)).isGreaterThan(ROUNDS / 2);
    }
  }

  private static void noteCancel(Reply reply, Set<String> cancelled) {
    reply.getCancel().getResultsList().stream()
        .filter(result -> result.getOutcome() == OUTCOME_CANCELLED)
        .forEach(result -> cancelled.add(result.getId()));
  }

  private Command command() {
    String id = "j" + random.nextInt(25);
    long delayMs = random.nextInt(40);
    Command.Builder command = Commands.on("q");
    int dice = random.nextInt(100);
    if (dice < 70) {
      return Commands.schedule("q", Commands.job(id, delayMs).setReplace(dice < 10));
    } else if (dice < 78) {
      return Commands.cancel("q", id);
    } else if (dice < 81) {
      command.setCancel(Cancel.newBuilder().setIdPrefix("j" + random.nextInt(3)));
    } else if (dice < 90) {
      command.setReschedule(
          Reschedule.newBuilder().setId(id).setWhen(When.newBuilder().setDelayMs(delayMs)));
    } else if (dice < 95) {
      command.setGather(
          Gather.newBuilder().setId(id).setPart("p" + dice).setExpectedParts(2).setTimeoutMs(15));
    } else if (dice < 99) {
      return Commands.update("q", Policy.newBuilder().setPaused(dice == 95));
    } else {
      command.setDeleteQueue(DeleteQueue.newBuilder().setForce(true));
    }
    return command.build();
  }

  private static Command settle(Delivery delivery, boolean acks) {
    Nack.Builder nack = Nack.newBuilder().addClaims(Commands.claim(delivery)).setDelayMs(7);
    return acks ? Commands.ack(delivery) : Commands.on("q").setNack(nack).build();
  }

  /** Which poll has which job may differ, since a withdrawn poll goes to the end of the line. */
  private static List<Delivery> takeDeliveries(List<Rig.Answer> polls) {
    List<Rig.Answer> answered = polls.stream().filter(poll -> poll.deliveries != null).toList();
    polls.removeAll(answered);
    return answered.stream()
        .flatMap(poll -> poll.deliveries.stream())
        .sorted(Comparator.comparing(delivery -> delivery.getJob().getId()))
        .toList();
  }

  private static List<Job> jobsOf(List<Delivery> deliveries) {
    return deliveries.stream().map(Delivery::getJob).toList();
  }

  private static long count(Rig rig, Command.OperationCase operation) {
    return rig.log.stream()
        .flatMap(entry -> entry.getCommandsList().stream())
        .filter(command -> command.getOperationCase() == operation)
        .count();
  }
}
