package io.belfry.spring;

import java.time.Duration;
import java.util.List;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The starter's settings. The text below becomes the help that an IDE shows, so it has no markup.
 *
 * @param servers Addresses (host:port) of one or more nodes of the cluster.
 * @param timeout How long a call may take, retries through a failover included.
 * @param workersEnabled Whether this instance runs its BelfryListener and BelfryScheduled methods.
 * @param shutdownTimeout How long running methods may go on at shutdown before they are
 *     interrupted. Keep it below spring.lifecycle.timeout-per-shutdown-phase.
 */
@ConfigurationProperties("belfry")
record BelfryProperties(
    @DefaultValue("localhost:7401,localhost:7402,localhost:7403") List<String> servers,
    @DefaultValue("30s") Duration timeout,
    @DefaultValue("true") boolean workersEnabled,
    @DefaultValue("25s") Duration shutdownTimeout) {}
