/** The registry of a node's figures, and their text for Prometheus. */
@NullMarked
package io.belfry.node.metrics;

import org.jspecify.annotations.NullMarked;
