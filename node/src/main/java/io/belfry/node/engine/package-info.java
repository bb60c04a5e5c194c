/** A job's life, as a pure function of state, entry time and command. */
@NullMarked
package io.belfry.node.engine;

import org.jspecify.annotations.NullMarked;
