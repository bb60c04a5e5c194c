package io.belfry.node.raft;

import static org.assertj.core.api.Assertions.assertThat;

import io.belfry.node.model.Ack;
import io.belfry.node.model.Cancel;
import io.belfry.node.model.Command;
import io.belfry.node.model.Gather;
import io.belfry.node.model.Lease;
import io.belfry.node.model.Refuse;
import io.belfry.node.model.Schedule;
import io.belfry.node.model.When;
import io.belfry.node.raft.Inbox.Proposal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class InboxTest {
  private static final int WORK_JOBS = 50;
  private static final int WORK_BYTES = 15_108;

  private final Inbox inbox = new Inbox(20_000, 32 << 20);

  @Test
  void aFloodRidesAlongWithBusyConsumersAndHasTheLogOnceTheyRest() {
    List<Proposal> flood = IntStream.range(0, 200).mapToObj(i -> offerWork()).toList();
    int shared = Inbox.SHARED_ENTRY_BYTES / WORK_BYTES;
    Proposal lease = offerLease(1_000);

    assertThat(inbox.takeEntry(-5, 0)).startsWith(lease).hasSize(1 + shared);
    assertThat(inbox.takeEntry(50_000_000, 0)).isEmpty();
    Proposal ack = offerAck();
    assertThat(inbox.takeEntry(60_000_000, 0)).containsExactly(ack);
    Proposal nextLease = offerLease(1);
    assertThat(inbox.takeEntry(70_000_000, 0)).startsWith(nextLease, flood.get(shared));
    assertThat(inbox.takeEntry(101_000_000, 0))
        .isEqualTo(flood.subList(2 * shared, 2 * shared + Inbox.ENTRY_BYTES / WORK_BYTES));
  }

  @Test
  void onlyAFloodIsHeldBackAndNotForLong() {
    offerLease(10_000);
    inbox.takeEntry(0, 0);
    Proposal lone = offerWork();
    assertThat(inbox.takeEntry(1, 0)).containsExactly(lone);

    IntStream.range(0, 100).forEach(i -> offerWork());
    assertThat(inbox.takeEntry(FloodGate.MAX_HOLD_NANOS - 1, 0)).isEmpty();
    assertThat(inbox.takeEntry(FloodGate.MAX_HOLD_NANOS, 0)).isNotEmpty();
  }

  @Test
  void aFloodIsStillOneWhileMostOfItIsOnItsWay() {
    offerLease(1_000);
    inbox.takeEntry(0, 0);
    Proposal work = offerWork();

    assertThat(inbox.takeEntry(1, Inbox.ENTRY_BYTES)).isEmpty();
    assertThat(inbox.takeEntry(2, 0)).containsExactly(work);
  }

  @Test
  void onlyBatchesOfNewJobsWaitForRoom() {
    inbox.awaitRoom(true);
    Proposal batch = offerWork();
    Proposal few = offerJobs("other", 2);
    Proposal lease = offerLease(1);

    assertThat(inbox.takeEntry(0, 0)).containsExactly(lease, few);
    Proposal lateLease = offerLease(1);
    assertThat(inbox.takeEntry(1_000_000, 0)).containsExactly(lateLease);

    inbox.awaitRoom(false);
    assertThat(inbox.takeEntry(2_000_000, 0)).containsExactly(batch);
  }

  @Test
  void aBatchThatReplacesAJobDoesNotWaitForRoom() {
    Command.Builder batch = jobs("other", WORK_JOBS);
    batch.getScheduleBatchBuilder().getItemsBuilder(7).setReplace(true);
    inbox.awaitRoom(true);
    Proposal replacing = offer(batch);

    assertThat(inbox.takeEntry(0, 0)).containsExactly(replacing);
  }

  @Test
  void patienceIsSpentOnlyWhileSomethingWaits() {
    inbox.awaitRoom(true);
    long nowNanos = 0;
    for (; nowNanos < FloodGate.MAX_PATIENCE_NANOS * 5 / 4; nowNanos += 2_000_000) {
      offerAck();
      inbox.takeEntry(nowNanos, 0);
    }
    offerWork();

    for (int poll = 0; poll < 100; poll++) {
      assertThat(inbox.takeEntry(nowNanos += 2_000_000, 0)).isEmpty();
    }
  }

  @Test
  void loadThatNeverFindsRoomWaitsAtFirstAndThenATenthOfTheTime() {
    inbox.awaitRoom(true);
    List<Long> heldAtMs = new ArrayList<>();
    for (long ms = 0; ms < 22_000; ms += 2) {
      long nowNanos = ms * 1_000_000;
      if (inbox.isEmpty()) {
        inbox.offer(new Proposal(jobs("flood", WORK_JOBS).build(), nowNanos));
      }
      if (inbox.takeEntry(nowNanos, 0).isEmpty()) {
        heldAtMs.add(ms);
      }
    }

    assertThat(heldAtMs.stream().filter(ms -> ms < 2_000)).hasSize(1_000);
    assertThat(heldAtMs.stream().filter(ms -> ms >= 2_000)).hasSizeBetween(800, 1_000);
  }

  @Test
  void consumersWhoNeverRestHoldACommandBackOnlySoLong() {
    List<Proposal> flood = IntStream.range(0, 200).mapToObj(i -> offerWork()).toList();
    offerLease(1_000);
    assertThat(inbox.takeEntry(Inbox.MAX_WAIT_NANOS - 1, 0)).doesNotContain(flood.get(10));

    offerLease(1_000);
    assertThat(inbox.takeEntry(Inbox.MAX_WAIT_NANOS, 0)).contains(flood.get(50));
  }

  @Test
  void consumersWhoAreOnTimeDoNotHoldAFloodBack() {
    IntStream.range(0, 200).forEach(i -> offerWork());
    offerLease(1_000, false);

    assertThat(inbox.takeEntry(0, 0)).hasSize(1 + Inbox.ENTRY_BYTES / WORK_BYTES);
  }

  @Test
  void aCancelPassesAFloodThatIsHeldBack() {
    holdAFloodBack();
    Proposal cancel = offer(Command.newBuilder().setCancel(Cancel.newBuilder().addIds("a")));

    assertThat(inbox.takeEntry(1, 0)).containsExactly(cancel);
    assertThat(inbox.takeAll()).doesNotContain(cancel).hasSize(198);
  }

  @Test
  void anotherQueuesTricklePassesAFloodThatIsHeldBack() {
    holdAFloodBack();
    for (int turn = 1; turn <= 20; turn++) {
      Proposal lone = offerJobs("other", 1);
      offerJobs("flood", 1);

      assertThat(inbox.takeEntry(turn, 0)).containsExactly(lone);
    }
  }

  @Test
  void aRefusalDoesNotPassTheWriteThatItRepeats() {
    holdAFloodBack();
    Proposal original = offerWork();
    Proposal refusal = offer(Command.newBuilder().setRefuse(Refuse.getDefaultInstance()));

    assertThat(inbox.takeEntry(1, 0)).isEmpty();
    List<Proposal> taken = new ArrayList<>();
    while (!inbox.isEmpty()) {
      taken.addAll(inbox.takeEntry(Inbox.MAX_WAIT_NANOS, 0));
    }
    assertThat(taken).endsWith(original, refusal);
  }

  @Test
  void anAckPassesCancelsThatPassAFlood() {
    holdAFloodBack();
    for (int i = 0; i < 5_000; i++) {
      offer(Command.newBuilder().setCancel(Cancel.newBuilder().addIds("a")));
    }
    inbox.takeEntry(1, 0);
    Proposal ack = offerAck();

    assertThat(inbox.takeEntry(2, 0)).startsWith(ack);
  }

  @Test
  void lateLeasesDoNotLetAFloodOutrunItsPace() {
    for (int i = 0; i < 30; i++) {
      offerLease(1_000, false);
      inbox.takeEntry(0, 0);
    }
    IntStream.range(0, 200).forEach(i -> offerWork());
    assertThat(inbox.takeEntry(0, 0)).isNotEmpty();
    Proposal lease = offerLease(1);

    assertThat(inbox.takeEntry(1, 0)).containsExactly(lease);
  }

  @Test
  void aFloodOfAcksDoesNotStarveOtherWork() {
    for (int i = 0; i < 5_000; i++) {
      offerAck();
    }
    Proposal work = offerWork();

    assertThat(inbox.takeEntry(0, 0)).endsWith(work);
  }

  private void holdAFloodBack() {
    IntStream.range(0, 200).forEach(i -> offerWork());
    offerLease(1_000);
    inbox.takeEntry(0, 0);
  }

  @Test
  void aFewAcksAndJobsForLaterMayLinger() {
    offerAck();
    Command later = schedule(jobIn(1)).build();
    inbox.offer(new Proposal(later, -30));
    inbox.offer(new Proposal(later, 50));
    assertThat(inbox.mayLinger()).isTrue();
    assertThat(inbox.waitedNanos(70)).isEqualTo(100);

    Command.Builder half = schedule(jobIn(1).setId("x".repeat(Inbox.LINGER_BYTES / 2)));
    offer(half);
    assertThat(inbox.mayLinger()).isTrue();
    offer(half);
    assertThat(inbox.mayLinger()).isFalse();
  }

  @Test
  void nothingLingersWithACommandThatIsInAHurry() {
    for (Command.Builder command :
        List.of(
            Command.newBuilder().setLease(Lease.getDefaultInstance()),
            Command.newBuilder().setCancel(Cancel.newBuilder().addIds("a")),
            Command.newBuilder().setGather(Gather.getDefaultInstance()),
            schedule(jobIn(0)),
            schedule(jobIn(1).setReplace(true)))) {
      offer(command);
      assertThat(inbox.mayLinger()).as("%s", command).isFalse();
      inbox.takeEntry(0, 0);
      offerAck();
      assertThat(inbox.mayLinger()).isTrue();
      offer(command);
      inbox.takeAll();
      assertThat(inbox.mayLinger()).isTrue();
    }
  }

  private static Schedule.Item.Builder jobIn(long delayMs) {
    return Schedule.Item.newBuilder().setWhen(When.newBuilder().setDelayMs(delayMs));
  }

  private static Command.Builder schedule(Schedule.Item.Builder job) {
    return Command.newBuilder().setSchedule(Schedule.newBuilder().addItems(job));
  }

  private Proposal offerWork() {
    return offerJobs("flood", WORK_JOBS);
  }

  private Proposal offerJobs(String queue, int count) {
    return offer(jobs(queue, count));
  }

  private static Command.Builder jobs(String queue, int count) {
    var jobs =
        Collections.nCopies(count, Schedule.Item.newBuilder().setId("x".repeat(296)).build());
    return Command.newBuilder()
        .setQueue(queue)
        .setScheduleBatch(Schedule.newBuilder().addAllItems(jobs));
  }

  private Proposal offerLease(int jobs) {
    return offerLease(jobs, true);
  }

  private Proposal offerLease(int jobs, boolean late) {
    var candidates = Collections.nCopies(jobs, Lease.Candidate.getDefaultInstance());
    return offer(
        Command.newBuilder()
            .setLease(Lease.newBuilder().addAllCandidates(candidates).setLate(late)));
  }

  private Proposal offerAck() {
    return offer(Command.newBuilder().setAck(Ack.getDefaultInstance()));
  }

  private Proposal offer(Command.Builder command) {
    Proposal proposal = new Proposal(command.build(), 0);
    assertThat(inbox.offer(proposal)).isTrue();
    return proposal;
  }
}
