package io.belfry.node.engine;

import static com.google.protobuf.CodedOutputStream.computeByteArraySize;
import static com.google.protobuf.CodedOutputStream.computeBytesSize;
import static com.google.protobuf.CodedOutputStream.computeTagSize;
import static com.google.protobuf.CodedOutputStream.computeUInt32SizeNoTag;
import static com.google.protobuf.CodedOutputStream.computeUInt64Size;
import static com.google.protobuf.WireFormat.WIRETYPE_LENGTH_DELIMITED;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.UnsafeByteOperations;
import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Receipt;
import io.belfry.node.store.StoredQueue;
import io.belfry.v1.Delivery;
import io.belfry.v1.Job;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.jspecify.annotations.Nullable;

/**
 * Encodes the deliveries of one reply. Neighbours mostly differ only in id, payload and fence, so
 * the rest is encoded once for them all. Protobuf lets fields come in any order.
 */
final class DeliveryEncoder {
  private final Views views;
  private final StoredQueue queue;
  private final byte[] queueName;
  private @Nullable JobRecord previous;
  private byte[] details = {};
  private byte[] leaseEndTime = {};

  DeliveryEncoder(Views views, StoredQueue queue) {
    this.views = views;
    this.queue = queue;
    this.queueName = queue.name().getBytes(UTF_8);
  }

  /** A leased job as a {@link Delivery}. */
  ByteString encode(JobRecord job, ByteString payload) {
    if (previous == null || !Views.haveSameDetails(previous, job)) {
      details = views.detailsOfLeased(queue, job).toByteArray();
    }
    if (previous == null || previous.getLeaseEndTimeMs() != job.getLeaseEndTimeMs()) {
      leaseEndTime = Views.timestamp(job.getLeaseEndTimeMs()).toByteArray();
    }
    previous = job;
    try {
      return assemble(job.getId().getBytes(UTF_8), payload, job.getFence());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private ByteString assemble(byte[] id, ByteString payload, long fence) throws IOException {
    byte[] receipt = Receipt.encode(queueName, id, fence);
    int jobBytes =
        details.length
            + computeByteArraySize(Job.ID_FIELD_NUMBER, id)
            + computeBytesSize(Job.PAYLOAD_FIELD_NUMBER, payload);
    int allBytes =
        computeTagSize(Delivery.JOB_FIELD_NUMBER)
            + computeUInt32SizeNoTag(jobBytes)
            + jobBytes
            + computeByteArraySize(Delivery.RECEIPT_FIELD_NUMBER, receipt)
            + computeByteArraySize(Delivery.LEASE_END_TIME_FIELD_NUMBER, leaseEndTime)
            + computeUInt64Size(Delivery.FENCE_FIELD_NUMBER, fence);
    byte[] delivery = new byte[allBytes];
    CodedOutputStream out = CodedOutputStream.newInstance(delivery);
    out.writeTag(Delivery.JOB_FIELD_NUMBER, WIRETYPE_LENGTH_DELIMITED);
    out.writeUInt32NoTag(jobBytes);
    out.writeRawBytes(details);
    out.writeByteArray(Job.ID_FIELD_NUMBER, id);
    out.writeBytes(Job.PAYLOAD_FIELD_NUMBER, payload);
    out.writeByteArray(Delivery.RECEIPT_FIELD_NUMBER, receipt);
    out.writeByteArray(Delivery.LEASE_END_TIME_FIELD_NUMBER, leaseEndTime);
    out.writeUInt64(Delivery.FENCE_FIELD_NUMBER, fence);
    out.checkNoSpaceLeft();
    return UnsafeByteOperations.unsafeWrap(delivery);
  }
}
