package io.belfry.system.contract;

import static io.belfry.system.contract.TestQueue.settings;
import static io.belfry.system.contract.Wire.CENTURY;
import static io.belfry.system.contract.Wire.HOUR;
import static io.belfry.system.contract.Wire.MIB;
import static io.belfry.system.contract.Wire.bytes;
import static io.belfry.system.contract.Wire.receipts;
import static io.belfry.v1.ReceiptOutcome.RECEIPT_OUTCOME_OK;
import static io.grpc.Status.Code.FAILED_PRECONDITION;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static io.grpc.Status.Code.RESOURCE_EXHAUSTED;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.MethodDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.Message;
import io.belfry.testkit.LocalCluster;
import io.belfry.testkit.NodeProcess;
import io.belfry.v1.ApiProto;
import io.belfry.v1.ScheduleBatchRequest;
import io.belfry.v1.ScheduleRequest;
import io.grpc.CallOptions;
import io.grpc.Status;
import io.grpc.stub.ClientCalls;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No request, however wrong, stops a node or gets anything but an answer or a clear refusal. */
@ExtendWith(SharedCluster.class)
class WrongRequestsTest {
  private static final List<MethodDescriptor> METHODS =
      ApiProto.getDescriptor().getServices().stream()
          .flatMap(s -> s.getMethods().stream())
          .toList();
  private static final long[] EDGES = {
    0,
    1,
    -1,
    999,
    1000,
    1001,
    999_999_999,
    1_000_000_000,
    Integer.MAX_VALUE,
    Integer.MIN_VALUE,
    CENTURY / 1000,
    -62_135_596_800L,
    253_402_300_799L,
    315_576_000_000L,
    -315_576_000_000L,
    Long.MAX_VALUE,
    Long.MIN_VALUE
  };
  private static final double[] RATES = {
    0, 0, 1e6, 1e-300, Double.MIN_VALUE, 1e300, -1, Double.NaN
  };
  private static final List<String> ODD_TEXT =
      List.of("", " ", "\0", "%s %n", "\uffff", "🔔".repeat(63), "x".repeat(255), "错".repeat(9000));
  private static final List<String> CRONS =
      List.of(
          "* * * * * *", "0 0 29 2 *", "0 0 0 L * ?", "@daily", "0 0 0 1 1 ? 2099", "*/0 * * * *");

  @ParameterizedTest(name = "seed {0}")
  @ValueSource(longs = {1, 2, 3})
  void randomRequestsAreAnsweredOrRefused(long seed, LocalCluster cluster, TestQueue q)
      throws Exception {
    Requests requests = new Requests(new Random(seed), q.name);
    Map<Status.Code, Integer> codes = new EnumMap<>(Status.Code.class);
    for (int round = 0; round < 40; round++) {
      // Fresh leases give the next requests real receipts to work on.
      q.configure(settings().setPaused(false).setMaxRate(0).setMaxLeased(0));
      q.schedule(q.job("job-" + round % 4));
      requests.receipts.addAll(receipts(q.receiveWithin(0)));
      List<Future<byte[]>> calls = new ArrayList<>();
      for (MethodDescriptor method : Iterables.concat(METHODS, METHODS, METHODS)) {
        calls.add(send(q, method, requests.next(method.getInputType())));
      }
      for (Future<byte[]> call : calls) {
        Status status = status(call);
        assertThat(status.getCode())
            .as(
                "seed %s, round %s: %s%n%s",
                seed, round, status, status.isOk() ? "" : status.getCause())
            .isIn(Status.Code.OK, INVALID_ARGUMENT, NOT_FOUND, FAILED_PRECONDITION);
        codes.merge(status.getCode(), 1, Integer::sum);
      }
    }
    System.out.printf("Random requests, seed %d: %s%n", seed, codes);
    assertThat(codes.get(Status.Code.OK)).isGreaterThan(300);
    assertThat(codes.get(INVALID_ARGUMENT)).isGreaterThan(300);
    q.delete(true);
    assertWell(cluster, q);
  }

  /** As objects, each of these requests would take much of a node's heap. */
  @Test
  void requestsOfMillionsOfTinyFieldsDoNoHarm(LocalCluster cluster, TestQueue q) throws Exception {
    ByteArrayOutputStream emptyEntries = new ByteArrayOutputStream();
    ByteArrayOutputStream unknownFields = new ByteArrayOutputStream();
    CodedOutputStream out = CodedOutputStream.newInstance(unknownFields);
    for (int i = 0; i < 2 * MIB; i++) {
      emptyEntries.write(new byte[] {0x0a, 0});
    }
    for (int number = 100; number < 800_000; number++) {
      out.writeBool(number, true);
    }
    out.flush();
    for (MethodDescriptor method : METHODS) {
      for (ByteArrayOutputStream request : List.of(emptyEntries, unknownFields)) {
        assertThat(status(send(q, method, request.toByteArray())).getCode())
            .as(method.getName())
            .isIn(Status.Code.OK, INVALID_ARGUMENT);
      }
    }

    ScheduleRequest.Builder job = q.job("", HOUR);
    for (int i = 0; i < 5_000; i++) {
      job.putHeaders(Integer.toString(i, 36), "");
    }
    int jobs = 4 * MIB / (job.build().getSerializedSize() + 4);
    ScheduleBatchRequest batch =
        ScheduleBatchRequest.newBuilder()
            .addAllJobs(Collections.nCopies(jobs, job.build()))
            .build();
    List<Future<?>> calls = new ArrayList<>();
    for (int i = 0; i < 9; i++) {
      calls.add(q.async().scheduleBatch(batch));
    }
    List<Status.Code> codes = new ArrayList<>();
    for (Future<?> call : calls) {
      codes.add(status(call).getCode());
    }
    assertThat(codes).contains(Status.Code.OK).isSubsetOf(Status.Code.OK, RESOURCE_EXHAUSTED);
    q.delete(true);
    assertWell(cluster, q);
  }

  private static void assertWell(LocalCluster cluster, TestQueue q) {
    for (NodeProcess node : cluster.nodes()) {
      TestQueue through = q.through(node);
      assertThat(through.ack(through.leased("still-works"))).isEqualTo(RECEIPT_OUTCOME_OK);
      assertThat(node.log()).doesNotContain("ERROR");
    }
  }

  private static Future<byte[]> send(TestQueue q, MethodDescriptor method, byte[] request) {
    return ClientCalls.futureUnaryCall(
        q.channel()
            .newCall(
                io.grpc.MethodDescriptor.newBuilder(new Unparsed(), new Unparsed())
                    .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
                    .setFullMethodName(method.getService().getFullName() + "/" + method.getName())
                    .build(),
                CallOptions.DEFAULT.withDeadlineAfter(90, SECONDS)),
        request);
  }

  private static Status status(Future<?> call) throws InterruptedException {
    try {
      call.get();
      return Status.OK;
    } catch (ExecutionException e) {
      return Status.fromThrowable(e);
    }
  }

  private static final class Unparsed implements io.grpc.MethodDescriptor.Marshaller<byte[]> {
    @Override
    public InputStream stream(byte[] value) {
      return new ByteArrayInputStream(value);
    }

    @Override
    public byte[] parse(InputStream stream) {
      try {
        return stream.readAllBytes();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  /**
   * Fills in requests from their schema, mostly sensibly, so that they get past the first check.
   */
  private static final class Requests {
    final List<String> receipts = new ArrayList<>(List.of("nonsense"));
    private final Random random;
    private final String queue;

    Requests(Random random, String queue) {
      this.random = random;
      this.queue = queue;
    }

    byte[] next(Descriptor type) {
      byte[] bytes = message(type).toByteArray();
      if (bytes.length > 0 && random.nextInt(10) == 0) {
        int at = random.nextInt(bytes.length);
        bytes[at] = (byte) random.nextInt();
        return Arrays.copyOf(bytes, random.nextBoolean() ? bytes.length : at);
      }
      return bytes;
    }

    private Message message(Descriptor type) {
      DynamicMessage.Builder message = DynamicMessage.newBuilder(type);
      for (FieldDescriptor field : type.getFields()) {
        boolean needed =
            Set.of("queue", "name", "id", "part", "key", "value").contains(field.getName());
        if (field.isRepeated()) {
          for (int i = random.nextInt(4); i > 0; i--) {
            message.addRepeatedField(field, value(field));
          }
        } else if (!field.getName().equals("wait") && (needed || random.nextBoolean())) {
          message.setField(field, value(field));
        }
      }
      return message.build();
    }

    private Object value(FieldDescriptor field) {
      boolean odd = random.nextInt(6) == 0;
      long number = odd ? EDGES[random.nextInt(EDGES.length)] : random.nextInt(4);
      return switch (field.getJavaType()) {
        case INT -> (int) number;
        case LONG -> number;
        case FLOAT, DOUBLE -> RATES[random.nextInt(RATES.length)];
        case BOOLEAN -> random.nextBoolean();
        case BYTE_STRING -> bytes(random.nextInt(100));
        case ENUM -> field.getEnumType().findValueByNumberCreatingIfUnknown(random.nextInt(-1, 8));
        case MESSAGE -> message(field.getMessageType());
        case STRING -> string(field.getName());
      };
    }

    private String string(String field) {
      boolean odd = random.nextInt(12) == 0;
      return switch (field) {
        case "queue", "name" -> odd ? queue + pick(ODD_TEXT) : queue;
        case "receipts" ->
            pick(receipts.subList(Math.max(0, receipts.size() - 6), receipts.size()));
        case "cron" -> pick(odd ? ODD_TEXT : CRONS);
        case "time_zone" -> odd ? pick(ODD_TEXT) : "Australia/Lord_Howe";
        case "request_id" -> odd ? pick(ODD_TEXT) : "r" + random.nextInt(200);
        default -> odd ? pick(ODD_TEXT) : "job-" + random.nextInt(4);
      };
    }

    private String pick(List<String> choices) {
      return choices.get(random.nextInt(choices.size()));
    }
  }
}
