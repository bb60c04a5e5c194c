package io.belfry.node.raft;

import io.belfry.node.model.Command;
import io.belfry.node.model.Entry;
import io.belfry.node.model.Reply;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * The state that the log drives. Calls come one at a time, in log order, and an exception from any
 * of them stops the node.
 *
 * <p>A replica starts empty in every process. It is then given the latest snapshot, if there is
 * one, and every committed entry after it.
 */
public interface Replica {
  /**
   * Applies a committed entry.
   *
   * @param awaited whether callers on this node wait for the replies; if not, payloads are not read
   * @return one reply for each command
   */
  List<Reply> apply(Entry entry, boolean awaited);

  /**
   * The command that must go before this one in its entry, if any. An entry takes equal ones once.
   * Unlike the rest, this is called on the proposing thread, as commands take their places in the
   * log. It must be quick.
   */
  default Optional<Command> screen(Command command) {
    return Optional.empty();
  }

  /** This node leads, and has applied every entry of earlier terms. May repeat. */
  void onLeaderStart();

  /** This node does not lead. May repeat. */
  void onLeaderStop();

  /**
   * Starts to save the state as of the last applied entry, as plain files in a directory that does
   * not exist yet. Entries may be applied meanwhile. The files are synced when the future
   * completes. Those named {@code *.sst} are hard links, and never change.
   */
  CompletableFuture<Void> saveSnapshot(Path directory);

  /**
   * Roughly how much a snapshot would have to write if it began now, and the next would write anew.
   * Unlike the rest, any thread may call it at any time.
   */
  long unsavedBytes();

  /** Replaces the whole state with a saved one. The directory is left as it is. */
  void loadSnapshot(Path directory);
}
