/**
 * Real node processes for this project's tests. Start at {@link io.belfry.testkit.LocalCluster}.
 */
@NullMarked
package io.belfry.testkit;

import org.jspecify.annotations.NullMarked;
