package io.belfry.node.store;

/** The state database failed or is damaged. The node cannot go on. */
public final class StoreException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** The working copy is thrown away at each start, and the snapshot is checked then. */
  private static final String ADVICE =
      "; check the disk and its free space, then start the node again, and it will rebuild its state";

  StoreException(String doing, Exception cause) {
    super("the state database failed while " + doing + ": " + cause.getMessage() + ADVICE, cause);
  }

  StoreException(String message) {
    super(message + ADVICE);
  }

  /** The message without its advice, which is for a node that was running. */
  public String problem() {
    return String.valueOf(getMessage()).replace(ADVICE, "");
  }
}
