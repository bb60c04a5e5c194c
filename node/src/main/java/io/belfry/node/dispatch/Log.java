package io.belfry.node.dispatch;

import io.belfry.node.model.Command;
import io.belfry.node.model.Reply;
import java.util.function.Consumer;

/** How the dispatcher reaches the log. Answers come back later, as the dispatcher's own work. */
interface Log {
  /** Proposes a command. Exactly one of the two callbacks runs. */
  void propose(Command command, Consumer<Reply> onReply, Consumer<Throwable> onFailure);
}
