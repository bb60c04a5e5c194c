/** The next time of a cron expression in a time zone. */
@NullMarked
package io.belfry.node.cron;

import org.jspecify.annotations.NullMarked;
