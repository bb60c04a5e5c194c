package io.belfry.system.cluster;

import com.google.common.net.HostAndPort;
import io.belfry.node.EmbeddedBelfry;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;

/**
 * Runs an embedded node in a JVM where no other code starts a thread. It serves on the property
 * {@code address} until the file named by {@code stop} appears, and prints the threads left over.
 */
final class RunsEmbedded {
  private RunsEmbedded() {}

  @SuppressWarnings("try") // The node serves by being open.
  public static void main(String[] args) throws InterruptedException {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    // The second node needs again whatever this one shuts down.
    EmbeddedBelfry.start().close();
    int port = HostAndPort.fromString(System.getProperty("address")).getPort();
    try (EmbeddedBelfry node = EmbeddedBelfry.builder().port(port).start()) {
      while (!Files.exists(Path.of(System.getProperty("stop")))) {
        Thread.sleep(20);
      }
    }
    Set<Thread> left = new HashSet<>(Thread.getAllStackTraces().keySet());
    left.removeAll(before);
    System.out.println("Threads left: " + left.stream().map(Thread::getName).sorted().toList());
  }
}
