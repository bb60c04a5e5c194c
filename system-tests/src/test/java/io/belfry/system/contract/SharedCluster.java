package io.belfry.system.contract;

import io.belfry.testkit.LocalCluster;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * Gives tests one three-node cluster that none of them may harm, and a fresh {@link TestQueue} on
 * it for each such parameter. JUnit closes it after the last test.
 */
final class SharedCluster implements ParameterResolver {
  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    Class<?> type = parameter.getParameter().getType();
    return type == LocalCluster.class || type == TestQueue.class;
  }

  @Override
  public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
    LocalCluster cluster =
        context
            .getRoot()
            .getStore(ExtensionContext.Namespace.create(SharedCluster.class))
            .computeIfAbsent("cluster", key -> start(), LocalCluster.class);
    return parameter.getParameter().getType() == LocalCluster.class
        ? cluster
        : TestQueue.on(cluster, context.getRequiredTestMethod().getName());
  }

  private static LocalCluster start() {
    // These tests send most writes without a request_id, so a stall must not cause an election.
    return LocalCluster.start(
        3,
        node ->
            node.settings("raft.election-timeout = 3s")
                // Otherwise a full collection leaves garbage that counts as live heap.
                .jvmOptions("-XX:MarkSweepDeadRatio=0"));
  }
}
