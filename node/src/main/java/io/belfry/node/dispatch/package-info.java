/** Decides when to propose: windows, ready lists, waiting consumers and rate limits. */
@NullMarked
package io.belfry.node.dispatch;

import org.jspecify.annotations.NullMarked;
