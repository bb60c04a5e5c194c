/** Producers, cancellers and consumers that record every call they make. */
@NullMarked
package io.belfry.jepsen.workload;

import org.jspecify.annotations.NullMarked;
