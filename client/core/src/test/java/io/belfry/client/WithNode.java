package io.belfry.client;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.belfry.client.RefusedException.Reason;
import io.belfry.node.EmbeddedBelfry;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Gives each test a client, a relay and a queue of its own, on one real node that all share. */
@ExtendWith(WithNode.SharedNode.class)
@Timeout(90)
abstract class WithNode {
  static final Duration NOW = Duration.ZERO;
  static final Duration HOUR = Duration.ofHours(1);
  static final Duration PATIENCE = Duration.ofSeconds(20);

  private static final AtomicInteger queues = new AtomicInteger();
  private static String nodeAddress;

  Relay relay;

  /** Goes through the relay. */
  Belfry belfry;

  JobQueue<String> queue;

  static String nodeAddress() {
    return nodeAddress;
  }

  @BeforeEach
  void connect() throws IOException {
    relay = new Relay(nodeAddress);
    belfry = Belfry.connect(relay.address());
    queue = belfry.queue("queue-" + queues.incrementAndGet(), Codec.text());
  }

  @AfterEach
  void disconnect() {
    belfry.close();
    relay.close();
  }

  JobState stateOf(String id) {
    return queue.get(id).orElseThrow().state();
  }

  static ConditionFactory eventually() {
    return Awaitility.await().atMost(PATIENCE).pollDelay(NOW).pollInterval(Duration.ofMillis(10));
  }

  static void assertRefused(ThrowingCallable call, Reason reason, String message) {
    assertThatThrownBy(call)
        .isInstanceOfSatisfying(
            RefusedException.class, e -> assertThat(e.reason()).isEqualTo(reason))
        .hasMessageContaining(message);
  }

  /** Waits for a call, and throws its failure unwrapped. */
  static <V> V resultOf(CompletableFuture<V> call) throws Exception {
    try {
      return call.get(PATIENCE.toSeconds(), SECONDS);
    } catch (ExecutionException e) {
      throw e.getCause() instanceof Exception cause ? cause : e;
    }
  }

  static final class SharedNode implements BeforeAllCallback {
    @Override
    public void beforeAll(ExtensionContext context) {
      nodeAddress =
          context
              .getRoot()
              .getStore(ExtensionContext.Namespace.GLOBAL)
              .computeIfAbsent(
                  EmbeddedBelfry.class, key -> EmbeddedBelfry.start(), EmbeddedBelfry.class)
              .address();
    }
  }
}
