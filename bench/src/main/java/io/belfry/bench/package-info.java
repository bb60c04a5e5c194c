/** The command behind {@code bin/bench.sh}. */
@NullMarked
package io.belfry.bench;

import org.jspecify.annotations.NullMarked;
