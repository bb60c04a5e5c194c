package io.belfry.node.raft;

import java.io.IOException;
import java.nio.file.Path;

/** A file does not hold what this node wrote to it. */
final class DamageException extends IOException {
  private static final long serialVersionUID = 1;

  DamageException(Path path, String finding) {
    super(path + " is damaged: " + finding);
  }
}
