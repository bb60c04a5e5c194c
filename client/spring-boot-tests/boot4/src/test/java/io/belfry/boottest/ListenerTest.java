package io.belfry.boottest;

import static io.belfry.boottest.Apps.PATIENCE;
import static io.belfry.boottest.Apps.app;
import static io.belfry.boottest.Apps.await;
import static io.belfry.boottest.Apps.next;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.belfry.client.Belfry;
import io.belfry.client.Codec;
import io.belfry.client.Delivery;
import io.belfry.client.Job;
import io.belfry.client.JobQueue;
import io.belfry.client.JobState;
import io.belfry.node.EmbeddedBelfry;
import io.belfry.spring.BelfryListener;
import io.belfry.spring.BelfryQueues;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.Lifecycle;
import org.springframework.context.annotation.Bean;

class ListenerTest {
  private static final BlockingQueue<Object> calls = new LinkedBlockingQueue<>();
  private static EmbeddedBelfry node;
  private static Belfry belfry;

  record Item(int count) {}

  @BeforeAll
  static void startNode() {
    node = EmbeddedBelfry.start();
    belfry = Belfry.connect(node.address());
  }

  @AfterAll
  static void stopNode() {
    belfry.close();
    node.close();
  }

  @BeforeEach
  void forgetCalls() {
    calls.clear();
  }

  abstract static class Base<T> {
    @BelfryListener(queue = "inherited")
    void inherited(Map<String, List<T>> payload) {
      calls.add(payload);
    }
  }

  static class Shapes extends Base<Item> {
    @BelfryListener(queue = "text")
    void text(String payload) {
      calls.add(payload);
    }

    @BelfryListener(queue = "bytes")
    void bytes(byte[] payload) {
      calls.add(payload);
    }

    @BelfryListener(queue = "number")
    void number(long payload) {
      calls.add(payload);
    }

    @BelfryListener(queue = "both")
    void both(Delivery<Item> job, Item payload) {
      calls.add(List.of(job.id(), payload));
    }

    @BelfryListener(queue = "gathered")
    void gathered(Job<Item> job) {
      calls.add(job.parts());
    }
  }

  @Test
  void payloadsAreDecodedByTheMethodsSignature() throws Exception {
    try (var unused = app(node.address(), Shapes.class).run()) {
      send("text", "订单 \"42\"");
      assertThat(next(calls)).isEqualTo("订单 \"42\"");
      send("bytes", "raw");
      assertThat(next(calls)).isEqualTo("raw".getBytes(UTF_8));
      send("number", "42");
      assertThat(next(calls)).isEqualTo(42L);
      send("both", "{\"count\":1}");
      assertThat(next(calls)).isEqualTo(List.of("job", new Item(1)));
      send("inherited", "{\"a\":[{\"count\":2}]}");
      assertThat(next(calls)).isEqualTo(Map.of("a", List.of(new Item(2))));
      queue("gathered").gather("job", "a", "{\"count\":3}", 1, Duration.ofHours(1));
      assertThat(next(calls)).isEqualTo(Map.of("a", new Item(3)));
    }
  }

  static class Items {
    @BelfryListener(queue = "${items.queue}")
    void take(Item item) {
      calls.add(item);
    }
  }

  @Test
  void anUnreadablePayloadIsKeptWithItsErrorAndHoldsUpNoOtherJob() throws Exception {
    try (var unused = app(node.address(), Items.class).run("--items.queue=unreadable")) {
      send("unreadable", "oops");
      queue("unreadable").schedule("{\"count\":1}", Duration.ZERO);

      assertThat(next(calls)).isEqualTo(new Item(1));
      await().until(() -> job("unreadable").lastError().isPresent());
      assertThat(job("unreadable").lastError().orElseThrow()).contains("oops");
      assertThat(job("unreadable").payloadBytes()).asString(UTF_8).isEqualTo("oops");
    }
  }

  static class OwnFormat {
    @Bean
    BelfryQueues queues(Belfry client) {
      Codec<Item> tally =
          new Codec<>() {
            @Override
            public byte[] encode(Item item) {
              return "|".repeat(item.count()).getBytes(UTF_8);
            }

            @Override
            public Item decode(byte[] bytes) {
              return new Item(bytes.length);
            }
          };
      return (name, type) -> client.queue(name, tally);
    }
  }

  @Test
  void anApplicationCanBringItsOwnFormat() throws Exception {
    try (var unused = app(node.address(), Items.class, OwnFormat.class).run("--items.queue=own")) {
      send("own", "|||");

      assertThat(next(calls)).isEqualTo(new Item(3));
    }
  }

  @Test
  void lazyBeansListenToo() throws Exception {
    try (var unused =
        app(node.address(), Items.class).lazyInitialization(true).run("--items.queue=lazy")) {
      send("lazy", "{\"count\":1}");

      assertThat(next(calls)).isEqualTo(new Item(1));
    }
  }

  @Test
  void listenersResumeWhenAStoppedContextStartsAgain() throws Exception {
    try (var app = app(node.address(), Items.class).run("--items.queue=resumed")) {
      app.stop();
      send("resumed", "{\"count\":1}");
      assertThat(queue("resumed").poll(PATIENCE).orElseThrow().release()).isTrue();
      assertThat(calls).isEmpty();
      app.start();

      assertThat(next(calls)).isEqualTo(new Item(1));
    }
  }

  @Test
  void anInstanceWithWorkersDisabledTakesNoJobs() throws Exception {
    send("disabled", "{\"count\":1}");
    try (var unused =
        app(node.address(), Items.class)
            .run("--items.queue=disabled", "--belfry.workers-enabled=false")) {
      assertThat(calls.poll(300, MILLISECONDS)).isNull();
      assertThat(job("disabled").attempts()).isZero();
    }
  }

  static class ItemConsumer implements Consumer<Item> {
    @Override
    @BelfryListener(queue = "proxied")
    public void accept(Item item) {
      calls.add(item);
    }
  }

  static class InterfaceProxy {
    @Bean
    Object consumer() {
      ProxyFactory proxy = new ProxyFactory(new ItemConsumer());
      MethodInterceptor advice =
          invocation -> {
            calls.add("advice");
            return invocation.proceed();
          };
      proxy.addAdvice(advice);
      return proxy.getProxy();
    }
  }

  @Test
  void theCallGoesThroughAnInterfaceProxy() throws Exception {
    try (var unused = app(node.address(), InterfaceProxy.class).run()) {
      send("proxied", "{\"count\":1}");

      assertThat(next(calls)).isEqualTo("advice");
      assertThat(next(calls)).isEqualTo(new Item(1));
    }
  }

  static class Slow implements DisposableBean {
    final CountDownLatch finish = new CountDownLatch(1);

    @BelfryListener(queue = "${slow.queue}", concurrencyString = "${slow.concurrency:1}")
    void work(String payload) throws InterruptedException {
      calls.add("started");
      finish.await();
      calls.add("finished");
    }

    @Override
    public void destroy() {
      calls.add("destroyed");
    }
  }

  @Test
  void shutdownLetsRunningMethodsFinishBeforeBeansAreDestroyedAndLeavesTheRest() throws Exception {
    var app = app(node.address(), Slow.class).run("--slow.queue=slow", "--slow.concurrency=3");
    Slow slow = app.getBean(Slow.class);
    var workers = app.getBean("belfryWorkers", Lifecycle.class);
    JobQueue<String> queue = queue("slow");
    for (int i = 0; i < 5; i++) {
      queue.schedule("job-" + i, "", Duration.ZERO);
    }
    await().until(() -> calls.size() == 3);

    CompletableFuture<Void> closed = CompletableFuture.runAsync(app::close);
    await().until(() -> !workers.isRunning());
    slow.finish.countDown();
    closed.get(PATIENCE.toSeconds(), SECONDS);

    assertThat(calls)
        .containsExactly(
            "started", "started", "started", "finished", "finished", "finished", "destroyed");
    assertThat(queue.list()).hasSize(2);
    await()
        .until(
            () ->
                queue.list().allMatch(job -> job.state() == JobState.READY && job.attempts() == 0));
  }

  @Test
  void aMethodThatOutlastsTheShutdownTimeoutIsInterruptedAndItsJobIsKept() throws Exception {
    try (var unused =
        app(node.address(), Slow.class)
            .run("--slow.queue=stuck", "--belfry.shutdown-timeout=100ms")) {
      send("stuck", "");
      assertThat(next(calls)).isEqualTo("started");
    }

    assertThat(calls).containsExactly("destroyed");
    assertThat(queue("stuck").poll(Duration.ofSeconds(20)).orElseThrow().id()).isEqualTo("job");
  }

  private static JobQueue<String> queue(String name) {
    return belfry.queue(name, Codec.text());
  }

  private static void send(String queue, String payload) {
    queue(queue).schedule("job", payload, Duration.ZERO);
  }

  private static Job<String> job(String queue) {
    return queue(queue).get("job").orElseThrow();
  }
}
