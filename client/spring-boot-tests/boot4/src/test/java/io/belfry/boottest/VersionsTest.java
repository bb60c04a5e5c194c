package io.belfry.boottest;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The other tests prove little unless they run on the libraries that Boot picks. */
class VersionsTest {
  @Test
  void theApplicationsDependencyManagementPicksTheLibraries() throws IOException {
    List<String> jars = new ArrayList<>();
    for (String name :
        List.of(
            "org/springframework/boot/SpringApplication.class",
            "io/grpc/ManagedChannel.class",
            "com/google/protobuf/Message.class",
            "com/fasterxml/jackson/databind/ObjectMapper.class",
            "tools/jackson/databind/ObjectMapper.class")) {
      for (URL url : resources(name)) {
        jars.add(url.getPath().replaceFirst(".*/([^/]+)\\.jar!.*", "$1"));
      }
    }

    assertThat(jars).containsExactly(System.getProperty("expected.jars").strip().split("\\s+"));
  }

  @Test
  void theStarterDescribesItsPropertiesToAnIde() throws IOException {
    StringBuilder metadata = new StringBuilder();
    for (URL url : resources("META-INF/spring-configuration-metadata.json")) {
      try (var in = url.openStream()) {
        metadata.append(new String(in.readAllBytes(), StandardCharsets.UTF_8));
      }
    }

    assertThat(metadata.toString().lines().filter(line -> line.matches(".*\"name\".*belfry\\..*")))
        .map(line -> line.replaceFirst(".*: \"(.*)\",", "$1"))
        .containsExactlyInAnyOrder(
            "belfry.servers",
            "belfry.tls",
            "belfry.ca",
            "belfry.token",
            "belfry.timeout",
            "belfry.workers-enabled",
            "belfry.shutdown-timeout",
            "management.health.belfry.enabled");
  }

  private static List<URL> resources(String name) throws IOException {
    return Collections.list(VersionsTest.class.getClassLoader().getResources(name));
  }
}
