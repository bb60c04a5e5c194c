package io.belfry.client;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the calls on one queue in the order they were made, wherever they touch the same job. Loop
 * only.
 *
 * <p>Each call waits for the last unanswered call on each of its ids. Of {@code schedule(a),
 * schedule(b), cancel(a)}, the first two go at once and the third when the first is answered, so no
 * retry can swap them. A call on a prefix waits for the last call on every id under the prefix, and
 * later calls under the prefix wait for it.
 */
final class CallOrder {
  /** A hash map until a call on a prefix needs it sorted. */
  private Map<String, Op<?>> lastByKey = new HashMap<>();

  private final Map<String, Op<?>> lastByPrefix = new HashMap<>();

  /** The lengths that prefixes have had, so that an id is not tried at every length. */
  private final Set<Integer> prefixLengths = new HashSet<>();

  private long unnamed;
  private int size;

  boolean isEmpty() {
    return size == 0;
  }

  /** Puts a call last in the order. It may go once it has no blockers. */
  void add(Op<?> op) {
    size++;
    List<String> names = op.scope.names();
    switch (op.scope.kind()) {
      case NONE -> {}
      // No id has a control character, so only the empty prefix matches a made-up key.
      case IDS -> claim(op, names.isEmpty() ? List.of("\0" + unnamed++) : names);
      case PREFIX -> {
        String prefix = names.get(0);
        followAllUnder(prefix, op);
        claim(op, names);
        lastByPrefix.put(prefix, op);
        prefixLengths.add(prefix.length());
      }
      case PREFIX_READ -> {
        followAllUnder(names.get(0), op);
        followPrefixesOf(names.get(0), op);
      }
    }
  }

  /** Takes out a call that has ended, and passes on those that waited only for it. */
  void remove(Op<?> op, Consumer<Op<?>> onUnblocked) {
    size--;
    for (String key : op.keys) {
      lastByKey.remove(key, op);
    }
    if (op.scope.kind() == Op.Scope.Kind.PREFIX) {
      lastByPrefix.remove(op.keys.get(0), op);
      if (lastByPrefix.isEmpty()) {
        prefixLengths.clear();
      }
    }
    List<Op<?>> followers = op.followers;
    op.followers = null;
    if (followers != null) {
      for (Op<?> follower : followers) {
        if (--follower.blockers == 0) {
          onUnblocked.accept(follower);
        }
      }
    }
  }

  private void claim(Op<?> op, List<String> keys) {
    op.keys = keys;
    for (String key : keys) {
      follow(lastByKey.put(key, op), op);
      followPrefixesOf(key, op);
    }
  }

  private void followPrefixesOf(String key, Op<?> op) {
    if (lastByPrefix.isEmpty()) {
      return;
    }
    for (int length : prefixLengths) {
      if (length <= key.length()) {
        follow(lastByPrefix.get(key.substring(0, length)), op);
      }
    }
  }

  private void followAllUnder(String prefix, Op<?> op) {
    TreeMap<String, Op<?>> sorted =
        lastByKey instanceof TreeMap<String, Op<?>> tree ? tree : new TreeMap<>(lastByKey);
    lastByKey = sorted;
    for (Map.Entry<String, Op<?>> entry : sorted.tailMap(prefix).entrySet()) {
      if (!entry.getKey().startsWith(prefix)) {
        break;
      }
      follow(entry.getValue(), op);
    }
  }

  private static void follow(@Nullable Op<?> earlier, Op<?> later) {
    if (earlier == null) {
      return;
    }
    if (earlier.followers == null) {
      earlier.followers = new ArrayList<>(1);
    }
    earlier.followers.add(later);
    later.blockers++;
  }
}
