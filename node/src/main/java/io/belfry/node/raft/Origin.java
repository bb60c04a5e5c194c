package io.belfry.node.raft;

import java.util.regex.Pattern;

/**
 * Where a cluster's history begins: with nothing, or with a backup.
 *
 * <p>Raft takes two logs to be equal wherever their indexes and terms are, so it cannot notice that
 * members began with different states. A restored cluster therefore has the backup's id at the end
 * of its own, as in {@code shop-from-3f9a2c1b07}, and members with other cluster ids never talk.
 */
public final class Origin {
  /** How many hexadecimal digits a backup's id has. */
  public static final int BACKUP_ID_DIGITS = 10;

  /** The index and the term of the snapshot that a restore leaves. */
  static final long RESTORED_INDEX = 1;

  static final long RESTORED_TERM = 1;

  private static final String LINK = "-from-";
  private static final int MAX_CLUSTER_ID_CHARS = 64;
  private static final Pattern ENDING =
      Pattern.compile(LINK + "[0-9a-f]{" + BACKUP_ID_DIGITS + "}$");

  private Origin() {}

  /** The id for a cluster that is restored from a backup. It may be the given one already. */
  public static String clusterIdFor(String clusterId, String backupId) {
    String stem = ENDING.matcher(clusterId).replaceFirst("");
    String ending = LINK + backupId;
    return stem.substring(0, Math.min(stem.length(), MAX_CLUSTER_ID_CHARS - ending.length()))
        + ending;
  }

  public static boolean isRestored(String clusterId) {
    return ENDING.matcher(clusterId).find();
  }

  /** The last index that each member of this cluster holds before its first election. */
  static long foundingIndex(String clusterId) {
    return isRestored(clusterId) ? RESTORED_INDEX : 0;
  }
}
