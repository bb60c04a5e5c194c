package io.belfry.jepsen.workload;

import io.belfry.jepsen.history.Recorder;
import java.util.Random;

/** What an actor has of its own: a way to call, a source of chance, and names never used before. */
final class Role<C extends Caller> {
  final C caller;
  final Random random;
  final Recorder recorder;
  private final String name;
  private long tokens;

  Role(String name, C caller, Random random, Recorder recorder) {
    this.name = name;
    this.caller = caller;
    this.random = random;
    this.recorder = recorder;
  }

  String name() {
    return name;
  }

  /** A text that no other call in the round uses. */
  String token() {
    return name + "." + ++tokens;
  }

  boolean chance(int percent) {
    return random.nextInt(100) < percent;
  }
}
