package io.belfry.jepsen.model;

import com.google.protobuf.ByteString;
import io.belfry.jepsen.history.Span;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One state that an id may be in. A rule changes only a fresh {@link #copy}. */
final class ModelJob {
  static final long NO_FENCE = -1;

  /** The fence of a lease whose reply never reached a consumer. */
  static final long UNSEEN_FENCE = -2;

  /** Scheduled and ready are one phase: they differ only by the clock of whoever looks. */
  enum Phase {
    ABSENT,
    WAITING,
    LEASED,
    DEAD,
    DONE,
    CANCELLED
  }

  Phase phase = Phase.ABSENT;
  ByteString payload = ByteString.EMPTY;
  Span due = Span.ANY;
  int attempts;
  boolean delivered;

  /** The fence of the receipt that can ack. */
  long fence = NO_FENCE;

  /** The fence of the receipt that last acked an occurrence. */
  long ackedFence = NO_FENCE;

  long greatestFence = NO_FENCE;

  /** The earliest time at which a lease may run out, or a finished id be forgotten. */
  long holdsUntilMs;

  @Nullable Series series;
  @Nullable Parts parts;

  ModelJob copy() {
    ModelJob copy = forgotten();
    copy.phase = phase;
    copy.payload = payload;
    copy.due = due;
    copy.attempts = attempts;
    copy.delivered = delivered;
    copy.fence = fence;
    copy.ackedFence = ackedFence;
    copy.holdsUntilMs = holdsUntilMs;
    copy.series = series;
    copy.parts = parts;
    return copy;
  }

  /** Only the order of fences outlives a job. */
  ModelJob forgotten() {
    ModelJob absent = new ModelJob();
    absent.greatestFence = greatestFence;
    return absent;
  }

  boolean unfinished() {
    return phase == Phase.WAITING || phase == Phase.LEASED || phase == Phase.DEAD;
  }

  boolean finished() {
    return phase == Phase.DONE || phase == Phase.CANCELLED;
  }

  /** Equal for equal states. */
  List<@Nullable Object> key() {
    return Arrays.<@Nullable Object>asList(
        phase,
        payload,
        due,
        attempts,
        delivered,
        fence,
        ackedFence,
        greatestFence,
        holdsUntilMs,
        series,
        parts);
  }

  @Override
  public String toString() {
    return unfinished()
        ? "%s after %d attempts, with fence %d".formatted(phase, attempts, fence)
        : phase.toString();
  }
}
