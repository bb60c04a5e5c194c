/** The faults, and the plan that applies them. */
@NullMarked
package io.belfry.jepsen.fault;

import org.jspecify.annotations.NullMarked;
