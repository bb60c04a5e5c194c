package io.belfry.boottest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;
import static org.mockito.Mockito.mock;

import io.belfry.client.Belfry;
import io.belfry.client.Delivery;
import io.belfry.spring.BelfryAutoConfiguration;
import io.belfry.spring.BelfryListener;
import io.belfry.spring.BelfryQueues;
import io.belfry.spring.BelfryScheduled;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.scheduling.annotation.Async;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;

/** What start-up decides without a cluster. */
class StartUpTest {
  private ApplicationContextRunner runner;

  @BeforeEach
  void pointAtNoCluster() throws IOException {
    runner =
        new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(BelfryAutoConfiguration.class))
            .withPropertyValues("belfry.servers=127.0.0.1:" + Apps.freePort());
  }

  static class NoParameter {
    @BelfryListener(queue = "q")
    void run() {}
  }

  static class TwoPayloads {
    @BelfryListener(queue = "q")
    void run(String one, String two) {}
  }

  static class Mismatch {
    @BelfryListener(queue = "q")
    void run(String payload, Delivery<Long> job) {}
  }

  static class Unresolved<T> {
    @BelfryListener(queue = "q")
    void run(T payload) {}
  }

  static class ReturnsFuture {
    @BelfryListener(queue = "q")
    CompletableFuture<String> run(String payload) {
      return CompletableFuture.completedFuture(payload);
    }
  }

  static class Asynchronous {
    @Async
    @BelfryListener(queue = "q")
    void run(String payload) {}
  }

  @Transactional
  @EnableTransactionManagement
  static class FinalBehindProxy {
    @BelfryListener(queue = "q")
    final void run(String payload) {}
  }

  @Transactional
  @EnableTransactionManagement
  static class PrivateBehindProxy {
    @BelfryListener(queue = "q")
    @SuppressWarnings({"UnusedMethod", "UnusedVariable"}) // It is found by its annotation.
    private void run(String payload) {}
  }

  static class MissingProperty {
    @BelfryListener(queue = "${no.such.property}")
    void run(String payload) {}
  }

  static class EmptyQueue {
    @BelfryListener(queue = "")
    void run(String payload) {}
  }

  static class NoConcurrency {
    @BelfryListener(queue = "q", concurrency = 0)
    void run(String payload) {}
  }

  static class WordForConcurrency {
    @BelfryListener(queue = "q", concurrencyString = "many")
    void run(String payload) {}
  }

  static class ScheduledWithPayload {
    @BelfryScheduled(cron = "@daily")
    void run(String payload) {}
  }

  static class UnknownZone {
    @BelfryScheduled(cron = "@daily", zone = "Mars/Olympus")
    void run() {}
  }

  static class SharedScheduleQueue {
    @BelfryScheduled(cron = "@daily", queue = "q")
    void run() {}

    @BelfryListener(queue = "q")
    void listen(String payload) {}
  }

  static Stream<Arguments> wrongMethods() {
    return Stream.of(
        arguments(NoParameter.class, "must take the payload, a Delivery, or both"),
        arguments(TwoPayloads.class, "at most one payload"),
        arguments(Mismatch.class, "its Delivery holds a java.lang.Long"),
        arguments(Unresolved.class, "payload type T is not resolved"),
        arguments(ReturnsFuture.class, "must return void"),
        arguments(Asynchronous.class, "must not be @Async"),
        arguments(FinalBehindProxy.class, "it is final"),
        arguments(PrivateBehindProxy.class, "visibility"),
        arguments(MissingProperty.class, "no.such.property"),
        arguments(EmptyQueue.class, "queue"),
        arguments(NoConcurrency.class, "concurrency is 0"),
        arguments(WordForConcurrency.class, "concurrencyString is \"many\""),
        arguments(ScheduledWithPayload.class, "must take nothing, or only a Delivery"),
        arguments(UnknownZone.class, "Mars/Olympus"),
        arguments(SharedScheduleQueue.class, "a schedule needs a queue of its own"));
  }

  @ParameterizedTest
  @MethodSource("wrongMethods")
  void aWrongMethodFailsStartUpWithItsNameAndTheCause(Class<?> bean, String cause) {
    runner
        .withUserConfiguration(bean)
        .run(
            app ->
                assertThat(app)
                    .getFailure()
                    .hasMessageContainingAll(bean.getName() + ".run", cause));
  }

  @Test
  void aWrongAddressFailsStartUp() {
    runner
        .withPropertyValues("belfry.servers=localhost")
        .run(app -> assertThat(app).getFailure().hasMessageContaining("is not host:port"));
  }

  @Test
  void healthIsDownInSecondsWhenNoNodeAnswers() {
    runner.run(app -> assertThat(Apps.health(app)).startsWith("DOWN").contains("error="));
  }

  @Test
  void theHealthIndicatorCanBeSwitchedOff() {
    runner
        .withPropertyValues("management.health.belfry.enabled=false")
        .run(app -> assertThat(app).doesNotHaveBean("belfryHealthIndicator"));
  }

  @Test
  void actuatorIsOptional() {
    runner
        .withClassLoader(
            new FilteredClassLoader(
                "org.springframework.boot.actuate", "org.springframework.boot.health"))
        .run(
            app ->
                assertThat(app)
                    .hasSingleBean(BelfryQueues.class)
                    .doesNotHaveBean("belfryHealthIndicator"));
  }

  static class Sound {
    @BelfryListener(queue = "q")
    void listen(String payload) {}

    @BelfryScheduled(cron = "@daily")
    void run() {}
  }

  @Test
  void aTestCanMockTheClientOnceWorkersAreDisabled() {
    runner
        .withBean(Belfry.class, () -> mock(Belfry.class))
        .withUserConfiguration(Sound.class)
        .withPropertyValues("belfry.workers-enabled=false")
        .run(app -> assertThat(app).hasNotFailed().hasSingleBean(Belfry.class));
  }
}
