/** Proposing, applying, snapshots and the peer transport. The only user of JRaft. */
@NullMarked
package io.belfry.node.raft;

import org.jspecify.annotations.NullMarked;
