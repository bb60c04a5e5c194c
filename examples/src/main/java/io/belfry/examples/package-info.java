/** Short programs that each show one use of Belfry. */
@NullMarked
package io.belfry.examples;

import org.jspecify.annotations.NullMarked;
