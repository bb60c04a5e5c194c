package io.belfry.node.dispatch;

import io.belfry.node.model.Command;
import io.belfry.node.model.Lease;
import io.belfry.node.model.Leased;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Proposes offers as leases, and gives back the timers and tokens that a lease did not use. */
final class Attempts {
  /** Consumers who get a job later than this are behind, and not just held up by a pause. */
  private static final long LATE_MS = 200;

  /** The poll that a lease is for. */
  interface Asker extends Reservations.Holder {
    /** The log has answered or failed. The outcome follows, for a reservation only at its end. */
    void landed();
  }

  private final Supplier<Windows> windows;
  private final Log log;
  private final RateLimits rates;
  private final Reservations reservations;
  private final Candidates candidates = new Candidates();

  Attempts(Supplier<Windows> windows, Log log, RateLimits rates, Reservations reservations) {
    this.windows = windows;
    this.log = log;
    this.rates = rates;
    this.reservations = reservations;
  }

  void propose(Poll poll, Offer offer, Asker asker) {
    Lease.Builder lease = leaseOf(poll, offer.taken());
    Command.Builder command =
        Command.newBuilder().setQueue(poll.queue()).setRequestId(poll.requestId());
    if (offer.reserves()) {
      Reservations.Reservation reservation = reservations.open(poll, offer.taken(), asker);
      command.setLease(reservation.mark(lease));
      send(command.build(), offer, asker, reservation::committed, reservation::failed);
    } else {
      send(command.setLease(lease).build(), offer, asker, asker::finish, asker::fail);
    }
  }

  private Lease.Builder leaseOf(Poll poll, List<Window.Timer> jobs) {
    long nowMs = windows.get().nowMs();
    Lease.Builder lease = Lease.newBuilder().setLeaseMs(poll.leaseMs());
    lease.setLate(!jobs.isEmpty() && nowMs - jobs.get(0).job.getDueTimeMs() > LATE_MS);
    jobs.forEach(timer -> lease.addCandidates(candidates.of(timer.job, nowMs)));
    return lease;
  }

  private void send(
      Command command,
      Offer offer,
      Asker asker,
      Consumer<Leased> onLeased,
      Consumer<Throwable> onFailure) {
    log.propose(
        command,
        reply -> {
          Leased leased = reply.getLeased();
          asker.landed();
          giveBack(offer, leased.getRepeated() ? 0 : leased.getResponse().getDeliveriesCount());
          onLeased.accept(leased);
        },
        failure -> {
          asker.landed();
          giveBack(offer, 0);
          onFailure.accept(failure);
        });
  }

  private void giveBack(Offer offer, int granted) {
    Window window = offer.window();
    if (window != null) {
      window.giveBack(offer.taken());
      rates.spend(window.queue, granted - offer.taken().size());
    }
  }
}
