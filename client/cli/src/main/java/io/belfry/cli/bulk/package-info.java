/** The files of import and export. Internal to the command. */
@NullMarked
package io.belfry.cli.bulk;

import org.jspecify.annotations.NullMarked;
