package io.belfry.node.engine;

import com.google.protobuf.ByteString;
import io.belfry.node.model.Claim;
import io.belfry.node.model.EncodedDeliveries;
import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Lane;
import io.belfry.node.model.Lease;
import io.belfry.node.model.Leased;
import io.belfry.node.model.Reply;
import io.belfry.node.model.Series;
import io.belfry.node.store.Store;
import io.belfry.node.store.StoredQueue;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** The start of a lease. The leader names the jobs, and each is looked at again here. */
final class Leasing {
  private final Store store;
  private final Ledger ledger;
  private final Views views;

  Leasing(Store store, Ledger ledger) {
    this.store = store;
    this.ledger = ledger;
    this.views = new Views(store);
  }

  Reply lease(@Nullable StoredQueue queue, Lease command, Moment time, boolean awaited) {
    store.jobs().prefetch(queue, command.getCandidatesList(), Lease.Candidate::getId);
    List<JobRecord> leased = new ArrayList<>();
    if (queue != null) {
      Moment start = start(command, time);
      long endTimeMs = endTimeMs(queue, command.getLeaseMs(), start);
      for (Lease.Candidate candidate : command.getCandidatesList()) {
        if (LeaseLimits.room(queue) == 0) {
          break;
        }
        JobRecord job = ledger.find(queue, candidate.getId());
        if (job != null
            && job.getVersion() == candidate.getVersion()
            && job.getLane() == Lane.LANE_WAITING
            && job.getDueTimeMs() <= start.nowMs()
            && (command.getReservation() == 0 || LeaseLimits.isReservable(job))) {
          JobRecord.Builder next = job.toBuilder();
          if (!job.hasSeries() || planSeries(job, next, candidate, time)) {
            leased.add(grant(queue, job, next, endTimeMs, time));
          }
        }
      }
    }
    if (command.getReservation() != 0) {
      leased.forEach(job -> ledger.report(JobEvent.RESERVED));
    }
    return reply(
        queue, leased, Grants.pack(leased).setReservation(command.getReservation()), awaited);
  }

  private static Moment start(Lease command, Moment time) {
    long startMs = command.getStartTimeMs();
    boolean isAhead = startMs > time.nowMs() && startMs <= time.nowMs() + LeaseLimits.MAX_AHEAD_MS;
    return isAhead && command.getReservation() != 0 ? new Moment(startMs, startMs) : time;
  }

  /** Makes the jobs of a reservation wait as if they had never been leased. */
  void withdraw(@Nullable StoredQueue queue, Leased reserved) {
    for (Claim claim : Grants.unpack(reserved)) {
      JobRecord job = ledger.find(queue, claim.getId());
      if (queue != null && job != null && holds(job, claim)) {
        JobRecord.Builder waiting =
            job.toBuilder()
                .setLane(Lane.LANE_WAITING)
                .clearLeaseEndTimeMs()
                .clearFence()
                .clearAttempts()
                .clearDelivered();
        ledger.save(queue, job, waiting);
        ledger.report(JobEvent.WITHDRAWN);
      }
    }
  }

  /** Answers a repeated poll with those of its first leases that still hold. */
  Reply repeat(@Nullable StoredQueue queue, Leased first, boolean awaited) {
    List<JobRecord> holding = new ArrayList<>();
    if (queue != null) {
      // A repeating job's payload can grow under its lease, so what once fitted may not now.
      long roomBytes = LeaseLimits.REPLY_BYTES;
      for (Claim claim : Grants.unpack(first)) {
        JobRecord job = ledger.find(queue, claim.getId());
        if (job != null && holds(job, claim)) {
          roomBytes -= LeaseLimits.deliveryBytes(queue, job);
          if (roomBytes < 0) {
            break;
          }
          holding.add(job);
        }
      }
    }
    return reply(queue, holding, Leased.newBuilder().setRepeated(true), awaited);
  }

  static boolean holds(JobRecord job, Claim claim) {
    return job.getLane() == Lane.LANE_LEASED && job.getFence() == claim.getFence();
  }

  static long endTimeMs(StoredQueue queue, long leaseMs, Moment time) {
    return time.after(leaseMs == 0 ? queue.policy().getLeaseMs() : leaseMs);
  }

  /** Settles which occurrence is leased, and which follows. False if the leader must look again. */
  private boolean planSeries(
      JobRecord job, JobRecord.Builder next, Lease.Candidate candidate, Moment time) {
    Series series = job.getSeries();
    boolean overtaken = job.getAttempts() > 0 && Recurrence.overtakes(job, time.nowMs(), time);
    if (overtaken) {
      series = Recurrence.advance(series, series.getNextTimeMs());
    }
    if (candidate.hasCronNextMs() && candidate.getCronNextMs() <= series.getOccurrenceTimeMs()) {
      // The retry was overtaken after the leader had read the calendar.
      return false;
    }
    if (overtaken) {
      ledger.moveTo(next, series.getOccurrenceTimeMs()).clearAttempts();
    }
    OptionalLong cronNextMs =
        candidate.hasCronNextMs()
            ? OptionalLong.of(candidate.getCronNextMs())
            : OptionalLong.empty();
    next.setSeries(Recurrence.plan(series, cronNextMs, time.nowMs()));
    return true;
  }

  private JobRecord grant(
      StoredQueue queue, JobRecord job, JobRecord.Builder next, long endTimeMs, Moment time) {
    next.setLane(Lane.LANE_LEASED)
        .setLeaseEndTimeMs(endTimeMs)
        .setFence(store.nextFence(time.nowMs()))
        .setAttempts(Math.min(next.getAttempts(), Integer.MAX_VALUE - 1) + 1)
        .setDelivered(true);
    Gathers.close(next);
    return ledger.save(queue, job, next);
  }

  private Reply reply(
      @Nullable StoredQueue queue, List<JobRecord> jobs, Leased.Builder leased, boolean awaited) {
    if (awaited && queue != null) {
      EncodedDeliveries.Builder response = EncodedDeliveries.newBuilder();
      DeliveryEncoder encoder = new DeliveryEncoder(views, queue);
      Iterator<ByteString> payloads = store.jobs().payloads(queue, jobs).iterator();
      for (JobRecord job : jobs) {
        response.addDeliveries(encoder.encode(job, payloads.next()));
        if (job.getAttempts() <= 1) {
          leased.addFirstDueTimesMs(job.getDueTimeMs());
        }
      }
      leased.setResponse(response);
    }
    return Reply.newBuilder().setLeased(leased).build();
  }
}
