package io.belfry.node.security;

import java.util.Set;

/**
 * What the bearer of a token may do.
 *
 * @param name tells the token from others in messages; it is no secret
 * @param queuePrefix what the names of its queues begin with; empty for all queues
 */
public record Grant(String name, Set<Role> roles, String queuePrefix) {
  /** Every caller's, on a node without tokens. */
  public static final Grant EVERYTHING = new Grant("anyone", Set.of(Role.ADMIN), "");

  public Grant {
    roles = Set.copyOf(roles);
  }

  public boolean has(Role role) {
    return roles.contains(Role.ADMIN) || roles.contains(role);
  }

  public boolean covers(String queue) {
    return queue.startsWith(queuePrefix);
  }

  public boolean coversAllQueues() {
    return queuePrefix.isEmpty();
  }
}
