package io.belfry.jepsen.workload;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import io.belfry.jepsen.history.Call;
import io.belfry.jepsen.history.Recorder;
import io.belfry.jepsen.history.Times;
import io.belfry.v1.AdminGrpc;
import io.belfry.v1.ReceiveRequest;
import io.belfry.v1.SchedulerGrpc;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ClientCalls;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Calls through bare gRPC, on any node and not only the leader. It repeats a call whose outcome is
 * unknown on the next node, but now and then gives up at once, so that some stay unknown for good.
 */
final class StubCaller implements Caller {
  private static final long TRY_TIMEOUT_MS = 2000;
  private static final long PATIENCE_US = 6_000_000;
  private static final long RETRY_PAUSE_MS = 100;
  private static final Map<String, MethodDescriptor<?, ?>> METHODS_BY_REQUEST =
      Stream.of(SchedulerGrpc.getServiceDescriptor(), AdminGrpc.getServiceDescriptor())
          .flatMap(service -> service.getMethods().stream())
          .collect(Collectors.toMap(method -> method.getBareMethodName() + "Request", m -> m));

  private final String name;
  private final List<ManagedChannel> channels;
  private final Recorder recorder;
  private final Random random;
  private int node;
  private long requests;

  StubCaller(String name, List<ManagedChannel> channels, Recorder recorder, Random random) {
    this.name = name;
    this.channels = channels;
    this.recorder = recorder;
    this.random = random;
  }

  @Override
  public Call call(Message given) throws InterruptedException {
    Message request = withRequestId(given);
    long startUs = recorder.nowUs();
    long giveUpUs = startUs + (random.nextInt(5) == 0 ? 0 : PATIENCE_US);
    if (random.nextInt(20) == 0) {
      node = random.nextInt(channels.size());
    }
    for (int tries = 1; ; tries++) {
      Message response = null;
      Status.Code code = Status.Code.OK;
      try {
        response = send(request);
      } catch (StatusRuntimeException e) {
        code = e.getStatus().getCode();
        channels.get(node).resetConnectBackoff();
      }
      Call call = new Call(name, startUs, recorder.nowUs(), tries, request, code, response);
      if (call.turnedAway() && tries > 1) {
        // An earlier try may still take effect.
        call = new Call(name, startUs, call.endUs(), tries, request, Status.Code.UNKNOWN, null);
      }
      if (call.unknown()) {
        node = (node + 1) % channels.size();
        Thread.sleep(RETRY_PAUSE_MS);
      }
      if (!call.unknown() || call.endUs() >= giveUpUs) {
        recorder.add(call);
        return call;
      }
    }
  }

  private Message withRequestId(Message request) {
    FieldDescriptor field = request.getDescriptorForType().findFieldByName("request_id");
    return field == null || request.hasField(field)
        ? request
        : request.toBuilder().setField(field, name + "#" + ++requests).build();
  }

  private Message send(Message request) {
    @SuppressWarnings("unchecked") // The contract names each request type after its method.
    var method =
        (MethodDescriptor<Message, Message>)
            Objects.requireNonNull(
                METHODS_BY_REQUEST.get(request.getDescriptorForType().getName()));
    long waitMs = request instanceof ReceiveRequest poll ? Times.ms(poll.getWait()) : 0;
    CallOptions options =
        CallOptions.DEFAULT.withDeadlineAfter(TRY_TIMEOUT_MS + waitMs, MILLISECONDS);
    return ClientCalls.blockingUnaryCall(channels.get(node), method, options, request);
  }
}
