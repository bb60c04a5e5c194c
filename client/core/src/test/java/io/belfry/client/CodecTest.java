package io.belfry.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class CodecTest {
  record Order(
      String orderId,
      Instant placed,
      Duration grace,
      LocalDate day,
      ZonedDateTime due,
      Optional<String> note) {}

  record Line(String itemName) {}

  @JsonTypeInfo(use = JsonTypeInfo.Id.NAME)
  @JsonSubTypes(@JsonSubTypes.Type(Paid.class))
  interface Event {}

  record Paid(int cents) implements Event {}

  @Test
  void jsonKeepsRecordsAndTimesAsReadableText() throws IOException {
    Order order =
        new Order(
            "42",
            Instant.parse("2027-03-01T01:00:00Z"),
            Duration.ofMinutes(30),
            LocalDate.of(2027, 3, 1),
            ZonedDateTime.parse("2027-03-01T09:00+08:00[Asia/Shanghai]"),
            Optional.empty());
    Codec<Order> codec = Codec.json(Order.class);
    byte[] json = codec.encode(order);
    assertThat(new String(json, UTF_8)).contains("\"2027-03-01T01:00:00Z\"", "\"PT30M\"");
    assertThat(codec.decode(json)).isEqualTo(order);
  }

  @Test
  void jsonKeepsTheElementsOfAGenericType() throws IOException {
    Codec<List<Event>> codec = Codec.json(new TypeReference<List<Event>>() {});
    assertThat(codec.decode(codec.encode(List.of(new Paid(5))))).containsExactly(new Paid(5));
  }

  @Test
  void jsonIgnoresANewFieldButNotTrailingText() throws IOException {
    Codec<Line> codec = Codec.json(Line.class);
    assertThat(codec.decode("{\"itemName\":\"bell\",\"new\":1}".getBytes(UTF_8)))
        .isEqualTo(new Line("bell"));
    assertThatThrownBy(() -> codec.decode("{} {}".getBytes(UTF_8))).isInstanceOf(IOException.class);
  }

  @Test
  void jsonUsesTheCallersMapper() throws IOException {
    ObjectMapper snakes =
        new ObjectMapper().setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);
    assertThat(Codec.json(Line.class, snakes).encode(new Line("bell")))
        .asString(UTF_8)
        .isEqualTo("{\"item_name\":\"bell\"}");
  }
}
