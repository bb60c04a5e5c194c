/** The time, and whether this node's clock can be trusted. */
@NullMarked
package io.belfry.node.clock;

import org.jspecify.annotations.NullMarked;
