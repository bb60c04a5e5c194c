/** Runs rounds of faults against a real cluster, and judges each by its history. */
@NullMarked
package io.belfry.jepsen;

import org.jspecify.annotations.NullMarked;
