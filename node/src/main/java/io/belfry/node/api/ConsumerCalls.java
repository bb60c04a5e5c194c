package io.belfry.node.api;

import com.google.protobuf.ByteString;
import io.belfry.node.dispatch.Poll;
import io.belfry.node.dispatch.Queues;
import io.belfry.node.model.Ack;
import io.belfry.node.model.Claim;
import io.belfry.node.model.EncodedDeliveries;
import io.belfry.node.model.Extend;
import io.belfry.node.model.Nack;
import io.belfry.node.model.Receipt;
import io.belfry.node.model.Reply;
import io.belfry.node.raft.Consensus;
import io.belfry.v1.AckRequest;
import io.belfry.v1.AckResponse;
import io.belfry.v1.ExtendRequest;
import io.belfry.v1.ExtendResponse;
import io.belfry.v1.NackRequest;
import io.belfry.v1.NackResponse;
import io.belfry.v1.ReceiveRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;

/** Checks and translates the calls that take, keep and end leases. Any thread may call it. */
final class ConsumerCalls {
  private static final int MAX_ERROR_BYTES = 4 << 10;

  private final Consensus consensus;
  private final Queues queues;

  ConsumerCalls(Consensus consensus, Queues queues) {
    this.consensus = consensus;
    this.queues = queues;
  }

  Plan<EncodedDeliveries> receive(ReceiveRequest request) {
    String queue = Fields.name("queue", request.getQueue());
    int maxJobs = Fields.count("max_jobs", request.getMaxJobs(), 1);
    long waitMs = Times.Range.WAIT.toMs("wait", request.getWait());
    long leaseMs = request.hasLease() ? Times.Range.LEASE.toMs("lease", request.getLease()) : 0;
    String requestId = Fields.requestId(request.getRequestId());
    return new Plan<>(
        Plan.Kind.POLL,
        queue,
        /* repeatable= */ !requestId.isEmpty(),
        waitMs,
        leftMs -> queues.receive(new Poll(queue, maxJobs, leftMs, leaseMs, requestId)));
  }

  Plan<AckResponse> ack(AckRequest request) {
    Claims claims = Claims.of(request.getReceiptsList());
    Write write = new Write(consensus, claims.queue(), request.getRequestId(), request);
    Ack.Builder ack = Ack.newBuilder().addAllClaims(claims.list());
    return claims.list().isEmpty()
        ? Plan.local(AckResponse.getDefaultInstance())
        : write.plan(() -> write.command().setAck(ack), Reply::getAck).as(Plan.Kind.SETTLE);
  }

  Plan<NackResponse> nack(NackRequest request) {
    if (request.getRelease() && request.getDead()) {
      throw Failure.invalid("release and dead are both set; a nack takes at most one of them");
    }
    Claims claims = Claims.of(request.getReceiptsList());
    Write write = new Write(consensus, claims.queue(), request.getRequestId(), request);
    Nack.Builder nack =
        Nack.newBuilder()
            .addAllClaims(claims.list())
            .setError(cut(request.getErrorBytes()))
            .setRelease(request.getRelease())
            .setDead(request.getDead())
            .setJitterSeed(ThreadLocalRandom.current().nextLong());
    if (request.hasDelay()) {
      nack.setDelayMs(Math.max(0, Times.Range.DELAY.toMs("delay", request.getDelay())));
    }
    return claims.list().isEmpty()
        ? Plan.local(NackResponse.getDefaultInstance())
        : write.plan(() -> write.command().setNack(nack), Reply::getNack).as(Plan.Kind.SETTLE);
  }

  Plan<ExtendResponse> extend(ExtendRequest request) {
    Claims claims = Claims.of(request.getReceiptsList());
    Write write = new Write(consensus, claims.queue(), request.getRequestId(), request);
    Extend.Builder extend = Extend.newBuilder().addAllClaims(claims.list());
    if (request.hasLease()) {
      extend.setLeaseMs(Times.Range.LEASE.toMs("lease", request.getLease()));
    }
    return claims.list().isEmpty()
        ? Plan.local(ExtendResponse.getDefaultInstance())
        : write
            .plan(() -> write.command().setExtend(extend), Reply::getExtend)
            .as(Plan.Kind.SETTLE);
  }

  /** As much of an error as is kept, without splitting a character. */
  private static String cut(ByteString error) {
    int end = Math.min(error.size(), MAX_ERROR_BYTES);
    while (end < error.size() && (error.byteAt(end) & 0xC0) == 0x80) {
      end--;
    }
    return error.substring(0, end).toStringUtf8();
  }

  /** What a call's receipts say. The queue is empty if there are none. */
  private record Claims(String queue, List<Claim> list) {
    static Claims of(List<String> receipts) {
      Fields.entries("receipts", receipts.size());
      List<Claim> claims = new ArrayList<>(receipts.size());
      String queue = "";
      for (String text : receipts) {
        Optional<Receipt> decoded = Receipt.decode(text);
        if (decoded.isEmpty()) {
          throw Failure.invalid(
              "receipts[" + claims.size() + "] is malformed; pass it exactly as Receive gave it");
        }
        Receipt receipt = decoded.get();
        if (claims.isEmpty()) {
          queue = Fields.name("receipts[0].queue", receipt.queue());
        } else if (!receipt.queue().equals(queue)) {
          throw Fields.otherQueue("receipts[" + claims.size() + "]", receipt.queue(), queue);
        }
        claims.add(Claim.newBuilder().setId(receipt.id()).setFence(receipt.fence()).build());
      }
      return new Claims(queue, claims);
    }
  }
}
