package io.belfry.jepsen.check;

import static io.belfry.jepsen.history.Times.ms;

import io.belfry.jepsen.history.ClusterClock;
import io.belfry.jepsen.history.Event;
import io.belfry.jepsen.history.JobHistory;
import java.util.Comparator;
import java.util.List;

/** A job has one holder at a time, and each has a greater fence than the one before. */
final class Leases {
  private Leases() {}

  static void check(Evidence evidence, List<Violation> found) {
    for (JobHistory job : evidence.jobs()) {
      List<Event.Delivered> leases =
          job.all(Event.Delivered.class).stream()
              .sorted(Comparator.comparingLong(Event.Delivered::fence))
              .toList();
      for (int i = 1; i < leases.size(); i++) {
        Event.Delivered lower = leases.get(i - 1);
        Event.Delivered higher = leases.get(i);
        if (lower.fence() == higher.fence()) {
          found.add(Violation.of(job, "was leased twice with one fence", lower, higher));
        } else if (higher.call().precedes(lower.call())) {
          found.add(Violation.of(job, "was leased again with a lower fence", higher, lower));
        } else if (stillHeld(job, lower, higher.call().endUs(), evidence.clock())) {
          found.add(Violation.of(job, "was leased while another lease held", lower, higher));
        }
      }
    }
  }

  /** Whether nothing can have ended the lease by the given moment. */
  static boolean stillHeld(JobHistory job, Event.Delivered lease, long atUs, ClusterClock clock) {
    long endMs = ms(lease.delivery().getLeaseEndTime());
    for (Event event : job.events()) {
      if (event.call().startUs() > atUs || event.call().precedes(lease.call())) {
        continue;
      }
      if (event instanceof Event.OnLease use && use.lease().getFence() == lease.fence()) {
        if (use instanceof Event.Extended extend && !extend.stale()) {
          long extendedMs = clock.during(extend.call()).minMs() + extend.leaseMs();
          endMs = extend.confirmed() ? extendedMs : Math.min(endMs, extendedMs);
        } else if (!use.stale()) {
          return false;
        }
      } else if (LostJobs.mayRemove(event)) {
        return false;
      }
    }
    long fromUs = lease.call().startUs();
    return clock.between(fromUs, Math.max(fromUs, atUs)).maxMs() < endMs;
  }
}
