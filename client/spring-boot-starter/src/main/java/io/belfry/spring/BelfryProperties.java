package io.belfry.spring;

import java.io.File;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The starter's settings. The text below becomes the help that an IDE shows, so it has no markup.
 *
 * @param servers Addresses (host:port) of one or more nodes of the cluster.
 * @param tls Whether to connect with TLS. Setting ca implies it.
 * @param ca A PEM file with the authority that signed the nodes' certificates.
 * @param token The bearer token that the nodes ask for.
 * @param timeout How long a call may take, retries through a failover included.
 * @param workersEnabled Whether this instance runs its BelfryListener and BelfryScheduled methods.
 * @param shutdownTimeout How long running methods may go on at shutdown before they are
 *     interrupted. Keep it below spring.lifecycle.timeout-per-shutdown-phase.
 */
@ConfigurationProperties("belfry")
record BelfryProperties(
    @DefaultValue("localhost:7401,localhost:7402,localhost:7403") List<String> servers,
    @DefaultValue("false") boolean tls,
    @Nullable File ca,
    @Nullable String token,
    @DefaultValue("30s") Duration timeout,
    @DefaultValue("true") boolean workersEnabled,
    @DefaultValue("25s") Duration shutdownTimeout) {
  /** Leaves the token out. */
  @Override
  public String toString() {
    return "BelfryProperties" + servers;
  }
}
