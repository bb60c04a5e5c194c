package io.belfry.node.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.Message;
import com.google.protobuf.util.Durations;
import io.belfry.v1.ScheduleBatchRequest;
import io.belfry.v1.ScheduleRequest;
import io.belfry.v1.UpdateQueueRequest;
import io.grpc.Status;
import io.grpc.StatusException;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(30)
class JsonRequestsTest {
  private static final String FULL =
      """
      {"queue": "订单", "payload": "aGk=", "due_time": "2027-03-01T09:00:00+08:00", "id": null,
       "headers": {"k": "😀"}, "replace": true, "repeat": {"fixedRate": "1.5s", "limit": "1e1"}}
      """;

  private static byte[] read(String json, Message prototype) throws StatusException {
    return JsonRequests.toBinary(json.getBytes(UTF_8), prototype);
  }

  @Test
  void itReadsProtobufsMappingUnderBothNames() throws Exception {
    ScheduleRequest request =
        ScheduleRequest.parseFrom(read(FULL, ScheduleRequest.getDefaultInstance()));

    assertThat(request.getQueue()).isEqualTo("订单");
    assertThat(request.getPayload().toStringUtf8()).isEqualTo("hi");
    assertThat(request.getDueTime().getSeconds()).isEqualTo(1_803_862_800L);
    assertThat(request.getHeadersMap()).containsEntry("k", "😀");
    assertThat(Durations.toMillis(request.getRepeat().getFixedRate())).isEqualTo(1_500);
    assertThat(request.getRepeat().getLimit()).isEqualTo(10);
    assertThat(read(" ", ScheduleRequest.getDefaultInstance())).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {"dealy": "5s"}                          | $.dealy is not a field of ScheduleRequest
          {"delay": "30m"}                         | $.delay must be seconds
          {"delay": 30}                            | $.delay must be seconds
          {"dueTime": "2027-02-30T09:00:00Z"}      | $.dueTime must be a time
          {"dueTime": "2027-03-01 09:00"}          | $.dueTime must be a time
          {"payload": "close order 42"}            | $.payload must be in Base64
          {"repeat": {"limit": "1e999999999"}}     | $.repeat.limit must be a number
          {"repeat": {"limit": -1}}                | uint32
          {"id": "\\ud800"}                        | $.id holds half of a surrogate pair
          {"id": ["a"]}                            | $.id must be a string
          {"id": "a", "id": "b"}                   | $.id is given twice
          {"headers": {"k": null}}                 | must be a string
          {"delay": "1s", "dueTime": "2027-03-01T09:00:00Z"} | oneof
          {queue: 'a'}                             | not well-formed JSON
          {} {}                                    | not well-formed JSON
          {"queue": "a"                            | not well-formed JSON
          [[[[                                     | must be an object
          """)
  void aWrongBodyIsRefusedWithItsField(String json, String cause) {
    assertThatThrownBy(() -> read(json, ScheduleRequest.getDefaultInstance()))
        .hasMessageStartingWith("INVALID_ARGUMENT")
        .hasMessageContaining(cause);
  }

  @Test
  void whatWouldFillTheHeapIsRefusedBeforeItIsBuilt() {
    String jobs = "{\"jobs\": [" + "{},".repeat(2_000_000) + "{}]}";
    assertThatThrownBy(() -> read(jobs, ScheduleBatchRequest.getDefaultInstance()))
        .hasMessageContaining("more than 100000 values");
    String rate = "{\"settings\": {\"maxRate\": \"" + "9".repeat(5_000_000) + "\"}}";
    assertThatThrownBy(() -> read(rate, UpdateQueueRequest.getDefaultInstance()))
        .hasMessageContaining("must be a number");
  }

  @Test
  void anyBodyGivesARequestOrAClearError() {
    Random random = new Random(6);
    byte[] alphabet = "{}[]\":,\\e-.0 9".getBytes(UTF_8);
    int accepted = 0;
    for (int i = 0; i < 5_000; i++) {
      byte[] body = FULL.getBytes(UTF_8);
      for (int changes = 1 + random.nextInt(3); changes > 0; changes--) {
        body[random.nextInt(body.length)] = alphabet[random.nextInt(alphabet.length)];
      }
      try {
        accepted +=
            JsonRequests.toBinary(body, ScheduleRequest.getDefaultInstance()).length > 0 ? 1 : 0;
      } catch (StatusException e) {
        assertThat(e.getStatus().getCode()).isEqualTo(Status.Code.INVALID_ARGUMENT);
      }
    }
    assertThat(accepted).isBetween(1, 2_500);
  }
}
