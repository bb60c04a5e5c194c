package io.belfry.jepsen.cluster;

import io.belfry.node.Main;
import java.io.IOException;
import java.nio.file.Path;

/** Runs an ordinary node on a clock that the harness can step. */
public final class NodeLauncher {
  static final String CLOCK_FILE_PROPERTY = "jepsen.clock";

  private NodeLauncher() {}

  public static void main(String[] args) throws IOException {
    Main.run(args, new SteppedClock(Path.of(System.getProperty(CLOCK_FILE_PROPERTY))));
  }
}
