/** The belfry command. Its arguments and its output are its interface; its classes are not. */
@NullMarked
package io.belfry.cli;

import org.jspecify.annotations.NullMarked;
