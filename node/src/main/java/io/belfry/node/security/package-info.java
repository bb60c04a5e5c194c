/** Who may do what: tokens, roles and certificates. */
@NullMarked
package io.belfry.node.security;

import org.jspecify.annotations.NullMarked;
