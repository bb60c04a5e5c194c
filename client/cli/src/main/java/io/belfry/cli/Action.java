package io.belfry.cli;

import io.belfry.client.JobQueue;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Parameters;

/** A subcommand. Picocli fills in its annotated fields, and then it runs once. */
abstract class Action {
  final Session session;
  final Shell shell;

  Action(Session session) {
    this.session = session;
    this.shell = session.shell;
  }

  abstract Exit run() throws IOException;

  /** A subcommand whose first argument is a queue. */
  abstract static class OnQueue extends Action {
    @Parameters(index = "0", paramLabel = "QUEUE", description = "The queue's name.")
    String queueName = "";

    OnQueue(Session session) {
      super(session);
    }

    JobQueue<byte[]> queue() {
      return session.queue(queueName);
    }
  }

  /** A word that is followed by one of several subcommands. */
  interface Group {
    List<Action> actions();
  }
}
