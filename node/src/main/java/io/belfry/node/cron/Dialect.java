package io.belfry.node.cron;

/** Whose rules an expression follows, as far as its shape tells. */
enum Dialect {
  /** Five fields. */
  CRONTAB,
  /** Six fields. */
  SPRING,
  /** Six fields with a {@code ?}, which could have been written for either. */
  SPRING_OR_QUARTZ,
  /** Seven fields. */
  QUARTZ;

  static Dialect of(String[] fields) {
    return switch (fields.length) {
      case 5 -> CRONTAB;
      case 6 -> fields[3].equals("?") || fields[5].equals("?") ? SPRING_OR_QUARTZ : SPRING;
      case 7 -> QUARTZ;
      default ->
          throw new IllegalArgumentException(
              "it needs 5 fields (minute hour day month weekday), 6 (a second first) or 7 (a year"
                  + " last), and has "
                  + (fields[0].isEmpty() ? 0 : fields.length));
    };
  }

  boolean mayBeQuartz() {
    return this == SPRING_OR_QUARTZ || this == QUARTZ;
  }
}
