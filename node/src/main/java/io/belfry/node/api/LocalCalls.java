package io.belfry.node.api;

import io.belfry.node.security.Grant;
import io.belfry.node.security.Tokens;
import io.grpc.Channel;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.StatusException;
import io.grpc.inprocess.InProcessChannelBuilder;
import io.grpc.inprocess.InProcessServerBuilder;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The API for another transport in this process. Its calls reach the very services that gRPC's
 * clients call, so no check can be left out. Any thread may call it.
 */
public final class LocalCalls implements AutoCloseable {
  private final List<Operation<?, ?>> operations;
  private final Tokens tokens;
  private final Server server;
  private final ManagedChannel channel;

  LocalCalls(
      List<Operation<?, ?>> operations, List<ServerServiceDefinition> services, Tokens tokens)
      throws IOException {
    this.operations = operations;
    this.tokens = tokens;
    String name = InProcessServerBuilder.generateName();
    server = InProcessServerBuilder.forName(name).directExecutor().addServices(services).build();
    server.start();
    channel = InProcessChannelBuilder.forName(name).directExecutor().disableRetry().build();
  }

  /** The call with a name such as {@code belfry.v1.Scheduler/Schedule}. */
  public Optional<MethodDescriptor<?, ?>> method(String fullName) {
    return operations.stream()
        .<MethodDescriptor<?, ?>>map(Operation::published)
        .filter(method -> method.getFullMethodName().equals(fullName))
        .findAny();
  }

  /** Lets a transport turn a stranger away before it reads the request. */
  public Grant authenticate(@Nullable String authorization) throws StatusException {
    try {
      return Access.authenticate(tokens, authorization);
    } catch (Failure e) {
      throw e.status().asException();
    }
  }

  public Channel channel() {
    return channel;
  }

  @Override
  public void close() {
    channel.shutdownNow();
    server.shutdownNow();
  }
}
