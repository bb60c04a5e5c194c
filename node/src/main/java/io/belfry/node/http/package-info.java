/** The HTTP port: health, metrics, JSON calls and the dashboard. */
@NullMarked
package io.belfry.node.http;

import org.jspecify.annotations.NullMarked;
