/** The JMH comparison of the timing wheel with other in-memory timers. */
@NullMarked
package io.belfry.bench.timers;

import org.jspecify.annotations.NullMarked;
