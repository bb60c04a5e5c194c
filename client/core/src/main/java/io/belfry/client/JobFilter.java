package io.belfry.client;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * Which unfinished jobs to list. They come in id order; with a state and no prefix, in time order.
 * Immutable: each {@code with…} returns a changed copy.
 */
public final class JobFilter {
  private static final JobFilter ALL = new JobFilter(null, "");

  final @Nullable JobState state;
  final String idPrefix;

  private JobFilter(@Nullable JobState state, String idPrefix) {
    this.state = state;
    this.idPrefix = idPrefix;
  }

  /** Every unfinished job. */
  public static JobFilter all() {
    return ALL;
  }

  /** Only the jobs in this state, which must be an unfinished one. */
  public JobFilter withState(JobState state) {
    return new JobFilter(requireNonNull(state, "state"), idPrefix);
  }

  /** Only the jobs whose ids start with this. */
  public JobFilter withIdPrefix(String prefix) {
    return new JobFilter(state, requireNonNull(prefix, "prefix"));
  }
}
