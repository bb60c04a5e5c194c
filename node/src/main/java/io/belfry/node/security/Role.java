package io.belfry.node.security;

import java.util.Arrays;
import java.util.Locale;

/** A kind of call that a token may make. */
public enum Role {
  PRODUCE,
  CONSUME,
  READ,
  /** Includes the other three. */
  ADMIN;

  /**
   * The role with this name in the settings.
   *
   * @throws IllegalArgumentException if there is none
   */
  public static Role named(String name) {
    return Arrays.stream(values())
        .filter(role -> role.toString().equals(name))
        .findAny()
        .orElseThrow(() -> new IllegalArgumentException(name + " is not a role"));
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
