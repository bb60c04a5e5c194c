package io.belfry.client;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import io.belfry.client.RefusedException.Reason;
import io.belfry.v1.ScheduleRequest;
import java.io.IOException;
import java.time.ZoneOffset;

/** A queue's name and codec, and the client that it is reached through. */
record QueueRef<T>(Connection connection, String name, Codec<T> codec) {
  ByteString encode(T payload) {
    byte[] bytes;
    try {
      bytes = codec.encode(requireNonNull(payload, "payload"));
    } catch (IOException | RuntimeException e) {
      throw new RefusedException(Reason.INVALID, "payload cannot be encoded: " + e, e);
    }
    Checks.atMost("payload", bytes.length, Checks.MAX_PAYLOAD_BYTES, "bytes");
    return ByteString.copyFrom(bytes);
  }

  T decode(String id, ByteString bytes) {
    try {
      return codec.decode(bytes.toByteArray());
    } catch (IOException | RuntimeException e) {
      throw new DecodeException(
          "the payload of job " + id + " in queue " + name + " cannot be decoded: " + e, e);
    }
  }

  /** Checks a job and puts it in the form that is sent. */
  ScheduleRequest toRequest(NewJob<? extends T> job) {
    ScheduleRequest.Builder request =
        ScheduleRequest.newBuilder()
            .setQueue(name)
            .setPayload(encode(job.payload))
            .setReplace(job.mode == NewJob.Mode.REPLACE)
            .setOnce(job.mode == NewJob.Mode.ONCE);
    if (job.id != null) {
      request.setId(Checks.name("id", job.id));
    }
    if (job.delay != null) {
      request.setDelay(Checks.delay("delay", job.delay));
    }
    if (job.dueTime != null) {
      request.setDueTime(Checks.time("due time", job.dueTime));
    }
    if (!job.headers.isEmpty()) {
      request.putAllHeaders(Checks.headers(job.headers));
    }
    if (job.repeat != null) {
      request.setRepeat(toWire(job.repeat));
    }
    return request.build();
  }

  private static io.belfry.v1.Repeat toWire(Repeat repeat) {
    io.belfry.v1.Repeat.Builder wire =
        io.belfry.v1.Repeat.newBuilder().setLimit(repeat.limit()).setCatchUp(repeat.catchUp());
    repeat
        .cronExpression()
        .ifPresent(
            cron -> {
              Checks.atMost("cron", cron.length(), Checks.MAX_CRON_CHARS, "characters");
              wire.setCron(cron);
            });
    if (!repeat.zone().equals(ZoneOffset.UTC)) {
      wire.setTimeZone(repeat.zone().getId());
    }
    repeat
        .fixedRateInterval()
        .ifPresent(rate -> wire.setFixedRate(Checks.interval("fixed rate", rate)));
    repeat
        .fixedDelayInterval()
        .ifPresent(delay -> wire.setFixedDelay(Checks.interval("fixed delay", delay)));
    repeat.endTime().ifPresent(end -> wire.setEndTime(Checks.time("end time", end)));
    return wire.build();
  }
}
