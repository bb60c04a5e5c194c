package io.belfry.jepsen.history;

import io.belfry.v1.ReceiveRequest;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Finds the calls that share a request id, and so count as one. */
public final class Repeats {
  private Repeats() {}

  /** Each call with its repeats, in the order of their starts. */
  public static Collection<List<Call>> groups(List<Call> calls) {
    Map<Object, List<Call>> groups = new LinkedHashMap<>();
    for (Call call : calls) {
      Object key =
          call.requestId().isEmpty()
              ? new Object()
              : List.of(call.method(), call.queue(), call.requestId());
      groups.computeIfAbsent(key, unused -> new ArrayList<>(1)).add(call);
    }
    return groups.values();
  }

  /**
   * The calls that may take effect: a write and its repeats become one call, which lasts until the
   * first of them learned the outcome. Polls stay apart, because the repeat of an empty one is new.
   */
  public static List<Call> merged(List<Call> calls) {
    List<Call> merged = new ArrayList<>();
    for (List<Call> group : groups(calls)) {
      Call first = group.get(0);
      if (group.size() == 1 || first.request() instanceof ReceiveRequest) {
        merged.addAll(group);
        continue;
      }
      Call known =
          group.stream()
              .filter(call -> !call.unknown() && !call.turnedAway())
              .findFirst()
              .orElse(first);
      merged.add(
          new Call(
              first.client(),
              first.startUs(),
              known.endUs(),
              known.tries(),
              first.request(),
              known.code(),
              known.response()));
    }
    merged.sort(Comparator.comparingLong(Call::startUs));
    return merged;
  }
}
