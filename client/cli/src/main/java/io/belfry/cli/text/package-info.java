/** Reads what people type, and writes what they read. Internal to the command. */
@NullMarked
package io.belfry.cli.text;

import org.jspecify.annotations.NullMarked;
