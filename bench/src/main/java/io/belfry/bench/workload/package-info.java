/** The workloads, with their checks that no job was lost or doubled. */
@NullMarked
package io.belfry.bench.workload;

import org.jspecify.annotations.NullMarked;
