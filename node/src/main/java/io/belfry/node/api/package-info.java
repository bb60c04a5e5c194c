/** The gRPC services: they check a call, translate it, and forward it to the leader. */
@NullMarked
package io.belfry.node.api;

import org.jspecify.annotations.NullMarked;
