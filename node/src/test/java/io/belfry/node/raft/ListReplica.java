package io.belfry.node.raft;

import io.belfry.node.model.Command;
import io.belfry.node.model.Entry;
import io.belfry.node.model.Refusal;
import io.belfry.node.model.Reply;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;

/** A replica whose state is the list of its commands' request ids. Each reply echoes the id. */
final class ListReplica implements Replica {
  static final String FILE = "ids.sst";

  private final List<String> ids = new ArrayList<>();
  volatile Consumer<Entry> beforeApply = entry -> {};
  volatile Function<Command, Optional<Command>> screen = command -> Optional.empty();
  volatile Runnable beforeLoad = () -> {};
  volatile int entriesApplied;
  volatile int snapshotsLoaded;
  volatile long lastTimeNanos;
  volatile long unsavedBytes;

  synchronized List<String> ids() {
    return List.copyOf(ids);
  }

  @Override
  public List<Reply> apply(Entry entry, boolean awaited) {
    beforeApply.accept(entry);
    List<Reply> replies = new ArrayList<>();
    synchronized (this) {
      entriesApplied++;
      lastTimeNanos = entry.getTimeNanos();
      for (Command command : entry.getCommandsList()) {
        ids.add(command.getRequestId());
        replies.add(
            Reply.newBuilder()
                .setRefusal(Refusal.newBuilder().setMessage(command.getRequestId()))
                .build());
      }
    }
    return replies;
  }

  @Override
  public Optional<Command> screen(Command command) {
    return screen.apply(command);
  }

  @Override
  public void onLeaderStart() {}

  @Override
  public void onLeaderStop() {}

  @Override
  public CompletableFuture<Void> saveSnapshot(Path directory) {
    try {
      Files.write(Files.createDirectory(directory).resolve(FILE), ids());
      return CompletableFuture.completedFuture(null);
    } catch (IOException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  @Override
  public long unsavedBytes() {
    return unsavedBytes;
  }

  @Override
  public void loadSnapshot(Path directory) {
    beforeLoad.run();
    load(directory);
  }

  private synchronized void load(Path directory) {
    try {
      ids.clear();
      ids.addAll(Files.readAllLines(directory.resolve(FILE)));
      snapshotsLoaded++;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
