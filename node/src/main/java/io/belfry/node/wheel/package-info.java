/** A hierarchical timing wheel that knows nothing of jobs, threads or clocks. */
@NullMarked
package io.belfry.node.wheel;

import org.jspecify.annotations.NullMarked;
