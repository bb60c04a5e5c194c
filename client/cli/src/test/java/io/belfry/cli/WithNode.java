package io.belfry.cli;

import io.belfry.client.Belfry;
import io.belfry.client.Codec;
import io.belfry.client.Job;
import io.belfry.client.JobQueue;
import io.belfry.node.EmbeddedBelfry;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

/** Gives a test class a real node, and a client with which to look behind the command's back. */
abstract class WithNode {
  static EmbeddedBelfry node;
  private static Belfry client;

  @BeforeAll
  static void start() {
    node = EmbeddedBelfry.start();
    client = Belfry.connect(node.address());
  }

  @AfterAll
  static void stop() {
    client.close();
    node.close();
  }

  static Run belfry(String line, String... more) {
    return new Run(node.address(), line, more);
  }

  static JobQueue<String> queue(String name) {
    return client.queue(name, Codec.text());
  }

  static Job<String> job(String queue, String id) {
    return queue(queue).get(id).orElseThrow();
  }
}
