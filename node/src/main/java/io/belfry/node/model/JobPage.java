package io.belfry.node.model;

import io.belfry.v1.Job;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Part of a listing, small enough for a reply. It may be short, or empty, without being the last.
 *
 * @param next null on the last page
 */
public record JobPage(List<Job> jobs, @Nullable Cursor next) {
  /** The last job that a page looked at. Any values are safe to continue from. */
  public record Cursor(long timeMs, long sequence, String id) {}
}
