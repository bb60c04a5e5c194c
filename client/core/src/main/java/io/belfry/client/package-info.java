/**
 * Belfry's Java client. Start at {@link io.belfry.client.Belfry}.
 *
 * <p>Only {@link io.belfry.client.Codec} and {@link io.belfry.client.JobHandler} are meant to be
 * implemented by applications. Later releases may add methods to the other interfaces, and
 * constants to the enums.
 */
@NullMarked
package io.belfry.client;

import org.jspecify.annotations.NullMarked;
