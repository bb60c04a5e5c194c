package io.belfry.node.raft;

import java.io.IOException;

/** A reason not to start, whose message is already the whole line for the operator. */
final class StartException extends IOException {
  private static final long serialVersionUID = 1;

  StartException(String message) {
    super(message);
  }
}
