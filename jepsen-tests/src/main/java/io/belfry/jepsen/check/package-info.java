/** The checkers. Each reads a finished history and looks for one kind of broken promise. */
@NullMarked
package io.belfry.jepsen.check;

import org.jspecify.annotations.NullMarked;
