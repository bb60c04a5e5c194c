package io.belfry.node.store;

/** The state database failed or is damaged. The node cannot go on. */
final class StoreException extends RuntimeException {
  private static final long serialVersionUID = 1;

  StoreException(String doing, Exception cause) {
    super("the state database failed while " + doing + ": " + cause.getMessage(), cause);
  }

  StoreException(String message) {
    super(message);
  }
}
