package io.belfry.cli.bulk;

import io.belfry.client.Job;
import io.belfry.client.NewJob;
import io.belfry.client.Repeat;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** All that a file can say about a job. */
@SuppressWarnings("ArrayRecordComponent") // It is passed along, and never compared.
public record FileJob(
    String id,
    byte[] payload,
    Map<String, String> headers,
    @Nullable Instant dueTime,
    @Nullable Duration delay,
    @Nullable Repeat repeat) {
  /** The largest payload that a cluster takes. */
  public static final int MAX_PAYLOAD_BYTES = 1 << 20;

  /** Takes from a stored job what a file can carry. */
  public static FileJob of(Job<?> job) {
    Repeat repeat = job.repeat().orElse(null);
    // A retry can move the last occurrence past the end, and no new series may start after its end.
    if (repeat != null && repeat.endTime().orElse(Instant.MAX).isBefore(job.dueTime())) {
      repeat = repeat.withEndTime(job.dueTime());
    }
    return new FileJob(job.id(), job.payloadBytes(), job.headers(), job.dueTime(), null, repeat);
  }

  /** Returns the job to schedule. It yields to any job with its id, even a finished one. */
  public NewJob<byte[]> toNewJob() {
    NewJob<byte[]> job = NewJob.of(id, payload).withHeaders(headers).once();
    job = dueTime == null ? job : job.withDueTime(dueTime);
    job = delay == null ? job : job.withDelay(delay);
    return repeat == null ? job : job.withRepeat(repeat);
  }
}
