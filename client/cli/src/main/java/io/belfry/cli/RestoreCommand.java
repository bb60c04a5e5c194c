package io.belfry.cli;

import picocli.CommandLine.Command;

@Command
final class RestoreCommand extends Action {
  RestoreCommand(Session session) {
    super(session);
  }

  @Override
  Exit run() {
    return Exit.FAILED;
  }
}
