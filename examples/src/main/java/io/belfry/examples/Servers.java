package io.belfry.examples;

/** Where the examples find their cluster. */
final class Servers {
  /** {@code BELFRY_SERVERS}, or else the cluster of {@code bin/start.sh}. */
  static final String ADDRESSES =
      System.getenv()
          .getOrDefault("BELFRY_SERVERS", "localhost:7401,localhost:7402,localhost:7403");

  private Servers() {}
}
