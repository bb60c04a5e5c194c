/** Deleting large files without holding up the disk. */
@NullMarked
package io.belfry.node.files;

import org.jspecify.annotations.NullMarked;
