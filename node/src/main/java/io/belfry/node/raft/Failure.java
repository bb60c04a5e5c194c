package io.belfry.node.raft;

import com.google.common.base.Throwables;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The first error that this node cannot go on after. Any thread may call it. */
final class Failure {
  private final AtomicReference<@Nullable String> message = new AtomicReference<>();
  private final Consumer<Throwable> listener;

  Failure(Consumer<Throwable> listener) {
    this.listener = listener;
  }

  /** Stops the node, with one line that says what failed, why, and what to do. */
  void raise(String what, Throwable cause) {
    String line = describe(what, cause);
    if (message.compareAndSet(null, line)) {
      listener.accept(new IllegalStateException(line, cause));
    }
  }

  Optional<String> message() {
    return Optional.ofNullable(message.get());
  }

  boolean raised() {
    return message.get() != null;
  }

  static String describe(String what, Throwable cause) {
    Throwable root = Throwables.getRootCause(cause);
    String why = cause.getMessage() == null ? cause.toString() : cause.getMessage();
    if (root.getMessage() != null && !why.contains(root.getMessage())) {
      why += ": " + root.getMessage();
    }
    String advice = "";
    if (cause instanceof DamageException) {
      advice = "; start the node again, and it will recover from the other members if it has any";
    } else if (cause instanceof IOException) {
      advice = "; check the disk and its free space, then start the node again";
    }
    return (what + ": " + why + advice).replaceAll("\\R", " ");
  }
}
