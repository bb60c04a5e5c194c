/** Backup files: their format, and how they are taken and restored. */
@NullMarked
package io.belfry.node.backup;

import org.jspecify.annotations.NullMarked;
