package io.belfry.client;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * A call of the application's, from when it is made until it is answered. The thread that makes it
 * fills it in, and from then on it is the loop's.
 */
abstract sealed class Op<R> {
  final CompletableFuture<R> result = new CompletableFuture<>();
  final String queue;
  final Scope scope;
  final int bytes;

  @Nullable Room room;
  long deadlineNanos;
  boolean sent;

  // Its place among the Deadlines.
  boolean timed;
  @Nullable Op<?> earlier;
  @Nullable Op<?> later;

  /** The names under which {@link CallOrder} knows it. */
  List<String> keys = List.of();

  /** How many earlier calls it still waits for. */
  int blockers;

  @Nullable List<Op<?>> followers;

  private Op(String queue, Scope scope, int bytes) {
    this.queue = queue;
    this.scope = scope;
    this.bytes = bytes;
  }

  /** The jobs that a call touches, which decide what other calls it is kept in order with. */
  record Scope(Kind kind, List<String> names) {
    enum Kind {
      NONE,
      IDS,
      PREFIX,
      PREFIX_READ
    }

    /** In order with nothing. */
    static final Scope NONE = new Scope(Kind.NONE, List.of());

    /** Jobs whose ids are yet to be generated: in order with calls on the whole queue only. */
    static final Scope UNNAMED = ids(List.of());

    static final Scope WHOLE_QUEUE = prefix("");

    static Scope id(String id) {
      return new Scope(Kind.IDS, List.of(id));
    }

    static Scope ids(List<String> distinctIds) {
      return new Scope(Kind.IDS, distinctIds);
    }

    static Scope prefix(String prefix) {
      return new Scope(Kind.PREFIX, List.of(prefix));
    }

    /** After the earlier calls under the prefix, without holding up later ones. */
    static Scope prefixRead(String prefix) {
      return new Scope(Kind.PREFIX_READ, List.of(prefix));
    }
  }

  /** A call that travels by itself. */
  static final class Single<R> extends Op<R> {
    /** Starts the call on the loop, given its deadline. */
    final LongFunction<CompletableFuture<R>> start;

    Single(String queue, Scope scope, int bytes, LongFunction<CompletableFuture<R>> start) {
      super(queue, scope, bytes);
      this.start = start;
    }
  }

  /** A call that can travel with others of its kind. */
  static final class Item<I, R> extends Op<R> {
    final BatchKind<I, R> kind;
    final I item;

    Item(String queue, Scope scope, int bytes, BatchKind<I, R> kind, I item) {
      super(queue, scope, bytes);
      this.kind = kind;
      this.item = item;
    }
  }
}
