/** The network threads of a node's ports. */
@NullMarked
package io.belfry.node.net;

import org.jspecify.annotations.NullMarked;
