package io.belfry.node.store;

import io.belfry.node.model.Generation;
import io.belfry.node.model.Lane;
import io.belfry.node.model.Policy;
import io.belfry.node.model.QueueRecord;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A queue as it is now. It is always in memory, and changes only through the tables. */
public final class StoredQueue {
  private final String name;
  private final long number;
  private long waiting;
  private long leased;
  private long dead;

  Policy policy;
  final List<Generation> generations;

  /** Its jobs that differ from their rows, by id. */
  SlotIndex slots = new SlotIndex();

  IdOrder idOrder = new IdOrder();

  /** How many of its jobs have rows. With none, a new id needs no look-up. */
  long jobsOnDisk;

  /** The record that the database holds. */
  @Nullable QueueRecord saved;

  JobScans.@Nullable PrefixStart prefixStart;

  StoredQueue(String name, QueueRecord record) {
    this.name = name;
    this.number = record.getNumber();
    this.policy = record.getPolicy();
    this.waiting = record.getWaiting();
    this.leased = record.getLeased();
    this.dead = record.getDead();
    this.generations = new ArrayList<>(record.getGenerationsList());
    this.jobsOnDisk = unfinished();
  }

  public String name() {
    return name;
  }

  public Policy policy() {
    return policy;
  }

  public long count(Lane lane) {
    return switch (lane) {
      case LANE_WAITING -> waiting;
      case LANE_LEASED -> leased;
      case LANE_DEAD -> dead;
      case UNRECOGNIZED -> throw unknownLane();
    };
  }

  public long unfinished() {
    return waiting + leased + dead;
  }

  long number() {
    return number;
  }

  void addToCount(Lane lane, int jobs) {
    switch (lane) {
      case LANE_WAITING -> waiting += jobs;
      case LANE_LEASED -> leased += jobs;
      case LANE_DEAD -> dead += jobs;
      case UNRECOGNIZED -> throw unknownLane();
    }
  }

  QueueRecord toRecord() {
    return QueueRecord.newBuilder()
        .setNumber(number)
        .setPolicy(policy)
        .setWaiting(waiting)
        .setLeased(leased)
        .setDead(dead)
        .addAllGenerations(generations)
        .build();
  }

  private static StoreException unknownLane() {
    return new StoreException("a job is in a lane that this release does not know");
  }
}
