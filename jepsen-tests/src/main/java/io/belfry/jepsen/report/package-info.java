/** The HTML report of a round. */
@NullMarked
package io.belfry.jepsen.report;

import org.jspecify.annotations.NullMarked;
