/** A sequential model of one job id, written from the public contract and not from the node. */
@NullMarked
package io.belfry.jepsen.model;

import org.jspecify.annotations.NullMarked;
