package io.belfry.client;

import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** Turns a paged call into a stream that fetches each page when the one before is used up. */
final class Pages<V> extends Spliterators.AbstractSpliterator<V> {
  private final Function<String, Page<V>> fetch;
  private Iterator<V> items = Collections.emptyIterator();
  private @Nullable String nextToken = "";

  private Pages(Function<String, Page<V>> fetch) {
    super(Long.MAX_VALUE, Spliterator.ORDERED | Spliterator.NONNULL);
    this.fetch = fetch;
  }

  /** {@code fetch} gets the empty token for the first page. */
  static <V> Stream<V> stream(Function<String, Page<V>> fetch) {
    return StreamSupport.stream(new Pages<>(fetch), /* parallel= */ false);
  }

  @Override
  public boolean tryAdvance(Consumer<? super V> action) {
    while (!items.hasNext()) {
      if (nextToken == null) {
        return false;
      }
      Page<V> page = fetch.apply(nextToken);
      items = page.items().iterator();
      nextToken = page.nextToken().isEmpty() ? null : page.nextToken();
    }
    action.accept(items.next());
    return true;
  }

  /** Some items, perhaps none, and a token that is empty after the last page. */
  record Page<V>(List<V> items, String nextToken) {}
}
