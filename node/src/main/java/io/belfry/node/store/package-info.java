/** Typed tables and checkpoints. The only user of RocksDB. */
@NullMarked
package io.belfry.node.store;

import org.jspecify.annotations.NullMarked;
