package io.belfry.node.raft;

/** Why the members or the leader were not changed. The message is written for the operator. */
public final class ChangeRefusedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  ChangeRefusedException(String message) {
    super(message, null, /* enableSuppression= */ false, /* writableStackTrace= */ false);
  }
}
