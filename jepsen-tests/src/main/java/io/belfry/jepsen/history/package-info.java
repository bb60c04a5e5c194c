/** What happened in a round, in the terms of the public contract. */
@NullMarked
package io.belfry.jepsen.history;

import org.jspecify.annotations.NullMarked;
