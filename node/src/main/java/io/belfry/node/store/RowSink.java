package io.belfry.node.store;

import org.jspecify.annotations.Nullable;

/** Where changed rows go. */
interface RowSink {
  /** Sets a row, or with null removes it. */
  void set(Table table, byte[] key, byte @Nullable [] value);
}
