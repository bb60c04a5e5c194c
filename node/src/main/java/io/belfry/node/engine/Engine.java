package io.belfry.node.engine;

import io.belfry.node.model.Command;
import io.belfry.node.model.Entry;
import io.belfry.node.model.Leased;
import io.belfry.node.model.Reply;
import io.belfry.node.model.Withdraw;
import io.belfry.node.store.Store;
import io.belfry.node.store.StoredQueue;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Applies log entries to the store. What it does depends only on the state and the entry, so every
 * replica does the same. One thread at a time may call it.
 *
 * <p>A caller's mistake is a reply. An exception means a broken invariant, and must stop the node.
 */
public final class Engine {
  private final Store store;
  private final RequestMemory memory;
  private final QueueAdmin queues;
  private final Scheduling scheduling;
  private final Cancels cancels;
  private final Gathers gathers;
  private final Leasing leasing;
  private final Settling settling;

  public Engine(Store store, ChangeListener listener) {
    Ledger ledger = new Ledger(store, listener);
    this.store = store;
    this.memory = new RequestMemory(store.requests());
    this.queues = new QueueAdmin(store, listener);
    this.scheduling = new Scheduling(store, ledger, queues);
    this.cancels = new Cancels(store, ledger);
    this.gathers = new Gathers(store, ledger, queues);
    this.leasing = new Leasing(store, ledger);
    this.settling = new Settling(store, ledger);
  }

  /**
   * Applies an entry, and returns one reply for each command.
   *
   * @param awaited whether the replies are wanted; if not they are empty, and no payload is read
   */
  public List<Reply> apply(Entry entry, boolean awaited) {
    Moment time = Moment.of(entry.getTimeNanos());
    List<Reply> replies = new ArrayList<>(entry.getCommandsCount());
    for (Command command : entry.getCommandsList()) {
      store.prepare(time.nowMs());
      Reply reply = memory.recall(command);
      if (reply == null) {
        reply = execute(command, time, awaited);
        memory.remember(command, reply);
      } else if (reply.hasLeased()) {
        reply = leasing.repeat(store.queues().find(command.getQueue()), reply.getLeased(), awaited);
      }
      replies.add(awaited ? reply : Reply.getDefaultInstance());
    }
    return replies;
  }

  private Reply execute(Command command, Moment time, boolean awaited) {
    StoredQueue queue = store.queues().find(command.getQueue());
    return switch (command.getOperationCase()) {
      case SCHEDULE -> scheduling.schedule(command.getQueue(), command.getSchedule(), time);
      case SCHEDULE_BATCH ->
          scheduling.schedule(command.getQueue(), command.getScheduleBatch(), time);
      case RESCHEDULE -> scheduling.reschedule(queue, command.getReschedule(), time);
      case CANCEL -> cancels.cancel(queue, command.getCancel(), time);
      case GATHER -> gathers.gather(command.getQueue(), command.getGather(), time);
      case LEASE -> leasing.lease(queue, command.getLease(), time, awaited);
      case WITHDRAW -> withdraw(queue, command);
      case ACK -> settling.ack(queue, command.getAck(), time);
      case NACK -> settling.nack(queue, command.getNack(), time);
      case EXTEND -> settling.extend(queue, command.getExtend(), time);
      case EXPIRE -> settling.expire(queue, command.getExpire(), time);
      case UPDATE_QUEUE -> queues.update(command.getQueue(), command.getUpdateQueue());
      case DELETE_QUEUE -> queues.delete(queue, command.getDeleteQueue());
      case SWEEP_FINISHED -> queues.sweep(queue, time);
      case SWEEP_REQUESTS -> memory.sweep(command.getSweepRequests());
      case REFUSE -> Reply.newBuilder().setRefusal(command.getRefuse().getRefusal()).build();
      case OPERATION_NOT_SET ->
          throw new IllegalStateException(
              "the log holds a command that this release does not know");
    };
  }

  private Reply withdraw(@Nullable StoredQueue queue, Command command) {
    for (Withdraw.Item item : command.getWithdraw().getItemsList()) {
      Leased reserved = memory.takeBack(command.getQueue(), item);
      if (reserved != null) {
        leasing.withdraw(queue, reserved);
      }
    }
    return Reply.getDefaultInstance();
  }
}
