package io.belfry.node.model;

/** The versions of what a node writes to disk. A node refuses anything newer than these. */
public final class Formats {
  /** Of a log {@link Entry}. */
  public static final int ENTRY = 1;

  /** Of a data directory, with the tables in its snapshots. */
  public static final int DATA = 1;

  /** Of a backup file, around the tables that it carries. */
  public static final int BACKUP = 1;

  private Formats() {}
}
