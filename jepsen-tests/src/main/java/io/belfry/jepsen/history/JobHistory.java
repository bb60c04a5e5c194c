package io.belfry.jepsen.history;

import java.util.List;

/** The events of one id in one queue, in the order of their starts. */
public record JobHistory(String queue, String id, List<Event> events) {
  public <T extends Event> List<T> all(Class<T> type) {
    return events.stream().filter(type::isInstance).map(type::cast).toList();
  }

  public String name() {
    return "job " + id + " in queue " + queue;
  }
}
