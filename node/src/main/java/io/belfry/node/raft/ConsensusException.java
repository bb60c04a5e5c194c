package io.belfry.node.raft;

/** Why a proposal or a read got no answer. The message is written for the caller. */
public final class ConsensusException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** What became of the proposal. */
  public enum Reason {
    /** It was not proposed, because this node does not lead. */
    NOT_LEADER,
    /** It was not proposed, because no majority agrees with this node's clock. */
    CLOCK_UNTRUSTED,
    /** It was not proposed, because too much is waiting already. */
    OVERLOADED,
    /** It may have committed, or may yet. */
    UNKNOWN
  }

  private final Reason reason;

  public ConsensusException(Reason reason, String message) {
    super(message, null, /* enableSuppression= */ false, /* writableStackTrace= */ false);
    this.reason = reason;
  }

  public Reason reason() {
    return reason;
  }
}
