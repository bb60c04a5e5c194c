package io.belfry.jepsen.history;

import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import io.belfry.v1.ScheduleBatchRequest;
import io.belfry.v1.ScheduleRequest;
import io.grpc.Status;
import org.jspecify.annotations.Nullable;

/**
 * One call, from its first try to its last. Calls through the Java client are put in the same terms
 * as those through bare stubs.
 *
 * @param startUs microseconds since the round began, as are all times whose names end in Us
 * @param tries how often it was sent, or {@link #UNSEEN_TRIES}
 * @param code ABORTED stands for the Java client's word that it never sent the call
 * @param response present if and only if the code is OK
 */
public record Call(
    String client,
    long startUs,
    long endUs,
    int tries,
    Message request,
    Status.Code code,
    @Nullable Message response) {

  /** The Java client does not tell how often it tried. */
  public static final int UNSEEN_TRIES = 0;

  /** The client name under which the Java client's worker is recorded. */
  public static final String WORKER = "worker";

  /** What the caller learned. */
  public enum Outcome {
    ANSWERED,
    REFUSED,
    UNKNOWN
  }

  public static Outcome outcomeOf(Status.Code code) {
    return switch (code) {
      case OK -> Outcome.ANSWERED;
      case INVALID_ARGUMENT, RESOURCE_EXHAUSTED, NOT_FOUND, FAILED_PRECONDITION, ABORTED ->
          Outcome.REFUSED;
      default -> Outcome.UNKNOWN;
    };
  }

  public Outcome outcome() {
    return outcomeOf(code);
  }

  public boolean answered() {
    return code == Status.Code.OK;
  }

  /** Whether it is an answered Schedule or ScheduleBatch, which takes a leader and a majority. */
  public boolean storedJobs() {
    return answered()
        && (request instanceof ScheduleRequest || request instanceof ScheduleBatchRequest);
  }

  public boolean unknown() {
    return outcome() == Outcome.UNKNOWN;
  }

  /** Whether it was refused for a reason that tells nothing of any job. */
  public boolean turnedAway() {
    return outcome() == Outcome.REFUSED
        && code != Status.Code.NOT_FOUND
        && code != Status.Code.FAILED_PRECONDITION;
  }

  /** The last moment at which it can have taken effect. An unknown call may do so at any time. */
  public long settledUs() {
    return unknown() ? Long.MAX_VALUE : endUs;
  }

  /** Whether it certainly took effect, if at all, before the other one did. */
  public boolean precedes(Call other) {
    return settledUs() < other.startUs;
  }

  /** The name of the RPC. */
  public String method() {
    return request.getDescriptorForType().getName().replace("Request", "");
  }

  /** Empty if it has none. */
  public String requestId() {
    return text("request_id");
  }

  /** Empty for a call that names its queue only through receipts. */
  public String queue() {
    return request instanceof ScheduleBatchRequest batch
        ? batch.getJobs(0).getQueue()
        : text("queue") + text("name");
  }

  private String text(String fieldName) {
    FieldDescriptor field = request.getDescriptorForType().findFieldByName(fieldName);
    return field == null ? "" : (String) request.getField(field);
  }
}
