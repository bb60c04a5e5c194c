package io.belfry.testkit;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;

/**
 * Loopback ports that stay free while the server that uses them restarts.
 *
 * <p>They lie below the range from which the kernel picks ports for outgoing connections. A JVM
 * claims them a block at a time by listening on the block's first port until it exits, which keeps
 * other test runs on the machine out of the block.
 */
public final class FreePorts {
  private static final int FIRST_PORT = 10_000;
  private static final int BLOCK_PORTS = 100;
  private static final int BLOCKS = 220;

  // An unreachable socket would be closed, and its claim lost.
  private static final List<ServerSocket> claims = new ArrayList<>();
  private static int next;
  private static int end;

  private FreePorts() {}

  /** A port that no other call returns. */
  public static int take() {
    return takeRange(1);
  }

  /** The first of {@code count} consecutive ports that no other call returns. */
  public static synchronized int takeRange(int count) {
    if (count < 1 || count >= BLOCK_PORTS) {
      throw new IllegalArgumentException(
          "count is " + count + "; it must be 1 to " + (BLOCK_PORTS - 1));
    }
    while (true) {
      if (next + count > end) {
        claimBlock();
      }
      int first = next;
      next += count;
      if (IntStream.range(first, next).allMatch(FreePorts::isFree)) {
        return first;
      }
    }
  }

  private static void claimBlock() {
    int offset = ThreadLocalRandom.current().nextInt(BLOCKS);
    for (int i = 0; i < BLOCKS; i++) {
      int first = FIRST_PORT + (offset + i) % BLOCKS * BLOCK_PORTS;
      Optional<ServerSocket> claim = listen(first);
      if (claim.isPresent()) {
        claims.add(claim.get());
        next = first + 1;
        end = first + BLOCK_PORTS;
        return;
      }
    }
    throw new IllegalStateException(
        "no block of ports is free; this JVM holds " + claims.size() + " of " + BLOCKS);
  }

  private static boolean isFree(int port) {
    try (ServerSocket socket = listen(port).orElse(null)) {
      return socket != null;
    } catch (IOException e) {
      return false;
    }
  }

  private static Optional<ServerSocket> listen(int port) {
    try {
      return Optional.of(new ServerSocket(port, 1, InetAddress.getLoopbackAddress()));
    } catch (IOException taken) {
      return Optional.empty();
    }
  }
}
