package io.belfry.boottest;

import io.belfry.spring.BelfryAutoConfiguration;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.test.util.ReflectionTestUtils;

/** Small applications with Belfry's auto-configuration alone, which start in a moment. */
final class Apps {
  static final Duration PATIENCE = Duration.ofSeconds(60);

  @ImportAutoConfiguration(BelfryAutoConfiguration.class)
  static class BelfryOnly {}

  private Apps() {}

  static SpringApplicationBuilder app(String servers, Class<?>... beans) {
    return new SpringApplicationBuilder(beans)
        .sources(BelfryOnly.class)
        .web(WebApplicationType.NONE)
        .bannerMode(Banner.Mode.OFF)
        .logStartupInfo(false)
        .registerShutdownHook(false)
        .properties(
            "belfry.servers=" + servers,
            "logging.level.org.springframework.boot.SpringApplication=off");
  }

  /** The status and the details, found by reflection because Boot 4 moved the health classes. */
  static String health(ConfigurableApplicationContext app) {
    Object health =
        ReflectionTestUtils.invokeMethod(app.getBean("belfryHealthIndicator"), "health");
    return String.valueOf(health);
  }

  static ConditionFactory await() {
    return Awaitility.await().atMost(PATIENCE).pollInterval(Duration.ofMillis(10));
  }

  static <T> T next(BlockingQueue<T> calls) throws InterruptedException {
    T call = calls.poll(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    if (call == null) {
      throw new AssertionError("no method was called within " + PATIENCE);
    }
    return call;
  }

  static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }
}
