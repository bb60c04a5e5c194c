package io.belfry.node.dispatch;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Maps;
import com.google.common.collect.Multiset;
import io.belfry.node.model.Cancel;
import io.belfry.node.model.Command;
import io.belfry.node.model.Lease;
import io.belfry.node.model.Schedule;
import io.belfry.node.model.Withdraw;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Keeps every command from meeting a reserved job. It is shown the commands in the order of the
 * log, and has a withdrawal go before any that would. A reservation is either handed over or
 * withdrawn, and this is where that is decided. Any thread may call it.
 */
final class ReservationGuard {
  /** One queue's reservations. They are withdrawn together, so that its jobs keep their order. */
  private static final class Watch {
    final Map<Long, Command> byNumber = new LinkedHashMap<>();
    final Multiset<String> jobIds = HashMultiset.create();

    /** Numbers rise with the log, and those up to this one are withdrawn. */
    long withdrawnUpTo;

    boolean isMetBy(Command command) {
      return switch (command.getOperationCase()) {
        case SCHEDULE -> isMetBy(command.getSchedule());
        case SCHEDULE_BATCH -> isMetBy(command.getScheduleBatch());
        case RESCHEDULE -> jobIds.contains(command.getReschedule().getId());
        case GATHER -> jobIds.contains(command.getGather().getId());
        case CANCEL -> isMetBy(command.getCancel());
        case LEASE ->
            byNumber.values().stream()
                .anyMatch(first -> first.getRequestId().equals(command.getRequestId()));
        case EXPIRE ->
            command.getExpire().getClaimsList().stream()
                .anyMatch(job -> jobIds.contains(job.getId()));
        case UPDATE_QUEUE, DELETE_QUEUE, OPERATION_NOT_SET -> true;
        // These name leases by their fences, and no caller has been told a reservation's.
        case ACK, NACK, EXTEND -> false;
        case WITHDRAW, SWEEP_FINISHED, SWEEP_REQUESTS, REFUSE -> false;
      };
    }

    private boolean isMetBy(Schedule schedule) {
      return schedule.getItemsList().stream().anyMatch(job -> jobIds.contains(job.getId()));
    }

    private boolean isMetBy(Cancel cancel) {
      String prefix = cancel.getIdPrefix();
      return cancel.getIdsList().stream().anyMatch(jobIds::contains)
          || (!prefix.isEmpty()
              && jobIds.elementSet().stream().anyMatch(id -> id.startsWith(prefix)));
    }
  }

  private final Map<String, Watch> watches = new HashMap<>();

  /**
   * The withdrawal that must go before this command in its entry, if any. Since that entry may
   * fail, a withdrawal is repeated until its reservation is forgotten.
   */
  synchronized Optional<Command> screen(Command command) {
    Watch watch = watches.get(command.getQueue());
    Optional<Command> withdrawal =
        watch != null && watch.isMetBy(command)
            ? Optional.of(withdrawAll(command.getQueue(), watch))
            : Optional.empty();
    Lease lease = command.getLease();
    if (lease.getReservation() != 0) {
      watch = watches.computeIfAbsent(command.getQueue(), queue -> new Watch());
      watch.byNumber.put(lease.getReservation(), command);
      for (Lease.Candidate job : lease.getCandidatesList()) {
        watch.jobIds.add(job.getId());
      }
    }
    return withdrawal;
  }

  /** Forgets a reservation and returns true, unless it was withdrawn or never seen. */
  synchronized boolean handOver(String queue, long number) {
    Watch watch = watches.get(queue);
    if (watch == null || !watch.byNumber.containsKey(number) || number <= watch.withdrawnUpTo) {
      return false;
    }
    forget(queue, number);
    return true;
  }

  synchronized void forget(String queue, long number) {
    Watch watch = watches.get(queue);
    Command command = watch == null ? null : watch.byNumber.remove(number);
    if (watch == null || command == null) {
      return;
    }
    if (watch.byNumber.isEmpty()) {
      watches.remove(queue);
    } else {
      command.getLease().getCandidatesList().forEach(job -> watch.jobIds.remove(job.getId()));
    }
  }

  /** The command that withdraws these reservations, given as request ids by number. */
  static Command withdrawal(String queue, Map<Long, String> requestIds) {
    Withdraw.Builder withdraw = Withdraw.newBuilder();
    requestIds.forEach(
        (number, id) -> withdraw.addItemsBuilder().setRequestId(id).setReservation(number));
    return Command.newBuilder().setQueue(queue).setWithdraw(withdraw).build();
  }

  private static Command withdrawAll(String queue, Watch watch) {
    watch.withdrawnUpTo = Math.max(watch.withdrawnUpTo, Collections.max(watch.byNumber.keySet()));
    return withdrawal(queue, Maps.transformValues(watch.byNumber, Command::getRequestId));
  }
}
