/** Jobs, commands and replies, and their encoding. */
@NullMarked
package io.belfry.node.model;

import org.jspecify.annotations.NullMarked;
