package io.belfry.jepsen.workload;

import static io.belfry.jepsen.history.Times.duration;

import com.google.protobuf.ByteString;
import io.belfry.v1.AckRequest;
import io.belfry.v1.Delivery;
import io.belfry.v1.GetJobRequest;
import io.belfry.v1.ListJobsRequest;
import io.belfry.v1.QueueSettings;
import io.belfry.v1.ReceiveRequest;
import io.belfry.v1.ScheduleRequest;
import io.belfry.v1.UpdateQueueRequest;
import java.util.List;

/** The requests that several actors make. */
final class Requests {
  private Requests() {}

  static ScheduleRequest.Builder job(String queue, String id, String payload, long delayMs) {
    return ScheduleRequest.newBuilder()
        .setQueue(queue)
        .setId(id)
        .setPayload(ByteString.copyFromUtf8(payload))
        .setDelay(duration(delayMs));
  }

  static ReceiveRequest receive(String queue, int maxJobs, long waitMs, long leaseMs) {
    return ReceiveRequest.newBuilder()
        .setQueue(queue)
        .setMaxJobs(maxJobs)
        .setWait(duration(waitMs))
        .setLease(duration(leaseMs))
        .build();
  }

  static AckRequest ack(List<Delivery> deliveries) {
    return AckRequest.newBuilder()
        .addAllReceipts(deliveries.stream().map(Delivery::getReceipt).toList())
        .build();
  }

  static GetJobRequest get(String queue, String id) {
    return GetJobRequest.newBuilder().setQueue(queue).setId(id).build();
  }

  static ListJobsRequest.Builder list(String queue) {
    return ListJobsRequest.newBuilder().setQueue(queue).setPageSize(1000);
  }

  static UpdateQueueRequest update(String queue, QueueSettings.Builder settings) {
    return UpdateQueueRequest.newBuilder().setName(queue).setSettings(settings).build();
  }
}
