package io.belfry.jepsen.model;

import io.belfry.jepsen.history.Call;
import io.belfry.jepsen.history.ClusterClock;
import io.belfry.jepsen.history.Event;
import io.belfry.jepsen.history.Span;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Looks for an order of one id's events that the model accepts and that keeps each call between its
 * start and its end. A call with an unknown outcome may come at any point after its start, or
 * never.
 *
 * <p>This is Wing and Gong's depth-first search, which remembers the pairs of (events placed,
 * state) that it has tried. It is exponential at worst, so it has a budget.
 */
public final class Search {
  /** What a search found. */
  public sealed interface Result {}

  public record Linearizable() implements Result {}

  /**
   * No order exists.
   *
   * @param placed the longest order that the model accepts
   * @param state the state after it
   * @param stuck the answered events that could come next, none of which fits
   */
  public record Impossible(List<Event> placed, String state, List<Event> stuck) implements Result {}

  /** The budget ran out. */
  public record Undecided() implements Result {}

  private final List<Event> events;
  private final ClusterClock clock;
  private final Lifecycle lifecycle;
  private final Rules rules;
  private final long unseenLeasesFromUs;
  private final int budget;
  private final Set<List<Object>> tried = new HashSet<>();
  private final List<Event> order = new ArrayList<>();
  private Impossible furthest = new Impossible(List.of(), "", List.of());
  private long furthestDeadlineUs = -1;

  private Search(
      List<Event> events, ClusterClock clock, Policy policy, long unseenLeasesFromUs, int budget) {
    this.events = events;
    this.clock = clock;
    this.lifecycle = new Lifecycle(policy);
    this.rules = new Rules(lifecycle);
    this.unseenLeasesFromUs = unseenLeasesFromUs;
    this.budget = budget;
  }

  /**
   * Searches the events, which must be in the order of their starts.
   *
   * @param unseenLeasesFromUs the start of the first poll on the queue that may have lost a reply
   * @param budget how many pairs it may try
   */
  public static Result run(
      List<Event> events, ClusterClock clock, Policy policy, long unseenLeasesFromUs, int budget) {
    // Few ids need an unseen lease to be explained, and the search is far smaller without them.
    Result plain = new Search(events, clock, policy, Long.MAX_VALUE, budget).run();
    return plain instanceof Linearizable || unseenLeasesFromUs == Long.MAX_VALUE
        ? plain
        : new Search(events, clock, policy, unseenLeasesFromUs, budget).run();
  }

  private Result run() {
    if (extend(new BitSet(), new ModelJob())) {
      return new Linearizable();
    }
    return tried.size() >= budget ? new Undecided() : furthest;
  }

  private boolean extend(BitSet placed, ModelJob job) {
    // Whatever comes next takes effect before the first of the remaining answers is back.
    long deadlineUs = Long.MAX_VALUE;
    for (int i = placed.nextClearBit(0); i < events.size(); i = placed.nextClearBit(i + 1)) {
      deadlineUs = Math.min(deadlineUs, events.get(i).call().settledUs());
    }
    if (deadlineUs == Long.MAX_VALUE) {
      return true;
    }
    if (tried.size() >= budget || !tried.add(List.of(placed, job.key()))) {
      return false;
    }
    List<Integer> answered = new ArrayList<>();
    List<Integer> unknown = new ArrayList<>();
    for (int i = placed.nextClearBit(0);
        i < events.size() && events.get(i).call().startUs() <= deadlineUs;
        i = placed.nextClearBit(i + 1)) {
      (events.get(i).call().unknown() ? unknown : answered).add(i);
    }
    Span soFar = clock.between(events.get(0).call().startUs(), deadlineUs);
    List<ModelJob> states = lifecycle.drift(job, soFar, unseenLeasesFromUs < deadlineUs);
    // A retention is a length of time, which passes even while the clock makes up for a step back.
    long passedMs = clock.withoutStepsBackMs(events.get(0).call().startUs(), deadlineUs);
    if (job.finished() && job.holdsUntilMs > soFar.maxMs() && job.holdsUntilMs <= passedMs) {
      states.add(job.forgotten());
    }
    if (placeOneOf(answered, placed, states, deadlineUs)
        || placeOneOf(unknown, placed, states, deadlineUs)) {
      return true;
    }
    if (deadlineUs > furthestDeadlineUs) {
      furthestDeadlineUs = deadlineUs;
      furthest =
          new Impossible(
              List.copyOf(order), job.toString(), answered.stream().map(events::get).toList());
    }
    return false;
  }

  private boolean placeOneOf(
      List<Integer> candidates, BitSet placed, List<ModelJob> states, long deadlineUs) {
    for (ModelJob state : states) {
      for (int candidate : candidates) {
        Event event = events.get(candidate);
        Call call = event.call();
        ModelJob next = rules.apply(state, event, clock.between(call.startUs(), deadlineUs));
        // An unknown call that changes nothing is the same as one that never arrived.
        if (next == null || (call.unknown() && next.key().equals(state.key()))) {
          continue;
        }
        BitSet nowPlaced = (BitSet) placed.clone();
        nowPlaced.set(candidate);
        order.add(event);
        if (extend(nowPlaced, next)) {
          return true;
        }
        order.remove(order.size() - 1);
      }
    }
    return false;
  }
}
