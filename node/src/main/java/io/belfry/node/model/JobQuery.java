package io.belfry.node.model;

import io.belfry.v1.JobState;
import org.jspecify.annotations.Nullable;

/**
 * One page of a listing.
 *
 * @param state an unfinished state, or unspecified for all of them
 * @param idPrefix empty for all ids
 * @param after where the previous page ended, or null for the first page
 */
public record JobQuery(
    String queue, JobState state, String idPrefix, int pageSize, JobPage.@Nullable Cursor after) {}
