package io.belfry.cli;

import picocli.CommandLine.Command;

@Command
final class BackupCommand extends Action {
  BackupCommand(Session session) {
    super(session);
  }

  @Override
  Exit run() {
    return Exit.FAILED;
  }
}
