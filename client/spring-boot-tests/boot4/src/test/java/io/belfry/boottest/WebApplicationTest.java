package io.belfry.boottest;

import static io.belfry.boottest.Apps.await;
import static io.belfry.boottest.Apps.next;
import static org.assertj.core.api.Assertions.assertThat;

import io.belfry.client.Belfry;
import io.belfry.client.Delivery;
import io.belfry.client.JobQueue;
import io.belfry.client.JobState;
import io.belfry.node.EmbeddedBelfry;
import io.belfry.spring.BelfryListener;
import io.belfry.spring.BelfryQueues;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.TestConfiguration;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.transaction.annotation.Transactional;

/** A whole application, with a web server, a database and Actuator, tested as a user would. */
@SpringBootTest(
    webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT,
    properties = {
      "spring.main.banner-mode=off",
      "server.address=127.0.0.1",
      "spring.jackson.property-naming-strategy=SNAKE_CASE",
      "management.endpoint.health.show-details=always"
    })
@DirtiesContext
class WebApplicationTest {
  record Order(String orderId, Instant placedAt) {}

  @SpringBootConfiguration
  @EnableAutoConfiguration
  @Import({Shop.class, Ledger.class})
  static class Application {}

  @TestConfiguration
  static class Embedded {
    @Bean
    EmbeddedBelfry node() {
      return EmbeddedBelfry.builder().manualClock().start();
    }

    @Bean
    Belfry belfry(EmbeddedBelfry node) {
      return Belfry.connect(node.address());
    }
  }

  static class Shop {
    final BlockingQueue<Object> calls = new LinkedBlockingQueue<>();

    @BelfryListener(queue = "unpaid-orders", concurrency = 8)
    void close(Order order) {
      calls.add(order);
    }

    @BelfryListener(queue = "parcels")
    void ship(List<Order> orders) {
      calls.add(orders);
    }
  }

  static class Ledger {
    private final JdbcTemplate jdbc;

    Ledger(JdbcTemplate jdbc) {
      this.jdbc = jdbc;
      jdbc.execute("create table entries (attempt int)");
    }

    @Transactional
    @BelfryListener(queue = "entries")
    public void book(Delivery<?> job) {
      jdbc.update("insert into entries values (?)", job.attempts());
      if (job.attempts() == 1) {
        throw new IllegalStateException("the books are closed");
      }
    }
  }

  private static final Order ORDER = new Order("42", Instant.parse("2027-03-01T09:00:00Z"));

  @Autowired EmbeddedBelfry node;
  @Autowired BelfryQueues queues;
  @Autowired Shop shop;
  @Autowired JdbcTemplate jdbc;
  @LocalServerPort int port;

  @Test
  void aListenerGetsItsPayloadAfterThirtyMinutesAndTheJobIsAcked() throws Exception {
    JobQueue<Order> unpaid = queues.queue("unpaid-orders", Order.class);
    unpaid.schedule("42", ORDER, Duration.ofMinutes(30));

    node.advance(Duration.ofMinutes(29));
    assertThat(unpaid.get("42").orElseThrow().state()).isEqualTo(JobState.SCHEDULED);
    node.advance(Duration.ofMinutes(1));

    assertThat(next(shop.calls)).isEqualTo(ORDER);
    await().until(() -> unpaid.get("42").orElseThrow().state() == JobState.DONE);
  }

  @Test
  void theApplicationsMapperWritesPayloads() {
    queues
        .queue("unread", new ParameterizedTypeReference<List<Order>>() {})
        .schedule("1", List.of(ORDER), Duration.ofDays(1));

    assertThat(queues.queue("unread", String.class).get("1").orElseThrow().payload())
        .isEqualTo("[{\"order_id\":\"42\",\"placed_at\":\"2027-03-01T09:00:00Z\"}]");
  }

  @Test
  void theApplicationsMapperReadsGenericPayloads() throws Exception {
    JobQueue<String> parcels = queues.queue("parcels", String.class);
    parcels.schedule(
        "1", "[{\"order_id\":\"42\",\"placed_at\":\"2027-03-01T09:00:00Z\"}]", Duration.ZERO);

    assertThat(next(shop.calls)).isEqualTo(List.of(ORDER));
    await().until(() -> parcels.get("1").orElseThrow().state() == JobState.DONE);
  }

  @Test
  void aFailedTransactionRollsBackAndTheJobComesAgain() {
    JobQueue<String> entries = queues.queue("entries", String.class);
    entries.schedule("1", "", Duration.ZERO);

    await().until(() -> entries.get("1").orElseThrow().lastError().isPresent());
    assertThat(entries.get("1").orElseThrow().lastError().orElseThrow())
        .startsWith("java.lang.IllegalStateException: the books are closed");
    node.advance(Duration.ofSeconds(2));

    await().until(() -> entries.get("1").orElseThrow().state() == JobState.DONE);
    assertThat(jdbc.queryForList("select attempt from entries", Integer.class)).containsExactly(2);
  }

  @Test
  void actuatorReportsTheCluster() throws Exception {
    URI uri = URI.create("http://127.0.0.1:" + port + "/actuator/health/belfry");
    HttpResponse<String> response =
        HttpClient.newHttpClient()
            .send(HttpRequest.newBuilder(uri).build(), HttpResponse.BodyHandlers.ofString());

    assertThat(response.statusCode()).isEqualTo(200);
    assertThat(response.body()).contains("\"status\":\"UP\"", "\"members\":1", "\"leader\":");
  }
}
