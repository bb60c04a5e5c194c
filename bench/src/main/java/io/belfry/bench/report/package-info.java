/** Medians, ranges and ratios, as a table and as CSV. */
@NullMarked
package io.belfry.bench.report;

import org.jspecify.annotations.NullMarked;
