package io.belfry.cli;

import java.util.List;
import picocli.CommandLine.Command;

@Command
final class ClusterCommands implements Action.Group {
  ClusterCommands(Session session) {}

  @Override
  public List<Action> actions() {
    return List.of();
  }
}
