package io.belfry.system.cluster;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.common.net.HostAndPort;
import io.belfry.node.EmbeddedBelfry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.HashSet;
import java.util.Set;

/** Runs embedded nodes in a JVM of their own, where no other code starts a thread. */
final class RunsEmbedded {
  private RunsEmbedded() {}

  public static void main(String[] args) throws IOException {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    // The second node needs again whatever the first one shut down.
    for (int i = 0; i < 2; i++) {
      try (EmbeddedBelfry node = EmbeddedBelfry.start()) {
        HostAndPort address = HostAndPort.fromString(node.address());
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), address.getPort())) {
          // A gRPC client would bring threads of its own.
          socket.getOutputStream().write("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".getBytes(US_ASCII));
          if (socket.getInputStream().read() < 0) {
            throw new IOException("the node did not answer");
          }
        }
      }
    }
    Set<Thread> left = new HashSet<>(Thread.getAllStackTraces().keySet());
    left.removeAll(before);
    System.out.println("Threads left: " + left.stream().map(Thread::getName).sorted().toList());
  }
}
