package io.belfry.jepsen.workload;

/** One simulated user, whose thread takes a step at a steady pace. */
interface Actor {
  void step() throws InterruptedException;
}
