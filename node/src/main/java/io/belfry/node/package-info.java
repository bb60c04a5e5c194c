/**
 * The Belfry node: its settings, its data directory, and the wiring of its parts.
 *
 * <p>{@link io.belfry.node.EmbeddedBelfry} is the only supported Java API of this artifact. Every
 * other class, here and in the packages below, is public only so that the node's parts can reach
 * each other, and may change in any release.
 */
@NullMarked
package io.belfry.node;

import org.jspecify.annotations.NullMarked;
