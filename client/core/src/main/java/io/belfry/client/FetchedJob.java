package io.belfry.client;

import java.time.Instant;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A job as the cluster sent it. Its fields are converted when they are asked for. */
class FetchedJob<T> implements Job<T> {
  final QueueRef<T> queue;
  private final io.belfry.v1.Job job;
  private volatile @Nullable T payload;

  FetchedJob(QueueRef<T> queue, io.belfry.v1.Job job) {
    this.queue = queue;
    this.job = job;
  }

  @Override
  public String queue() {
    return queue.name();
  }

  @Override
  public String id() {
    return job.getId();
  }

  @Override
  public JobState state() {
    return Results.of(job.getState());
  }

  @Override
  public Instant dueTime() {
    return Times.fromWire(job.getDueTime());
  }

  @Override
  public Instant createTime() {
    return Times.fromWire(job.getCreateTime());
  }

  @Override
  public Map<String, String> headers() {
    return job.getHeadersMap();
  }

  @Override
  public int attempts() {
    return job.getAttempts();
  }

  @Override
  public Optional<String> lastError() {
    return Optional.of(job.getLastError()).filter(error -> !error.isEmpty());
  }

  @Override
  public Optional<Repeat> repeat() {
    return job.hasRepeat() ? Optional.of(Results.of(job.getRepeat())) : Optional.empty();
  }

  @Override
  public Optional<Instant> occurrenceTime() {
    return job.hasOccurrenceTime()
        ? Optional.of(Times.fromWire(job.getOccurrenceTime()))
        : Optional.empty();
  }

  @Override
  public T payload() {
    T decoded = payload;
    if (decoded == null) {
      decoded = queue.decode(id(), job.getPayload());
      payload = decoded;
    }
    return decoded;
  }

  @Override
  public byte[] payloadBytes() {
    return job.getPayload().toByteArray();
  }

  @Override
  public Map<String, T> parts() {
    Map<String, T> parts = new TreeMap<>();
    job.getPartsMap().forEach((name, bytes) -> parts.put(name, queue.decode(id(), bytes)));
    return Collections.unmodifiableMap(parts);
  }

  @Override
  public boolean isComplete() {
    return job.getComplete();
  }

  /** Roughly the memory that it holds. */
  int bytes() {
    return job.getPartsCount() == 0 ? job.getPayload().size() : job.getSerializedSize();
  }

  /** Leaves out the payload, which may be private and large. */
  @Override
  public String toString() {
    return "Job[queue=%s, id=%s, state=%s, dueTime=%s, attempts=%d]"
        .formatted(queue(), id(), state(), dueTime(), attempts());
  }
}
