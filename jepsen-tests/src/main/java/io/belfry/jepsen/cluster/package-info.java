/** Node processes, and the links, clocks and disks that faults act on. */
@NullMarked
package io.belfry.jepsen.cluster;

import org.jspecify.annotations.NullMarked;
