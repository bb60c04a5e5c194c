package io.belfry.node.backup;

import io.belfry.node.engine.ChangeListener;
import io.belfry.node.engine.Engine;
import io.belfry.node.raft.Member;
import io.belfry.node.raft.RestoredStorage;
import io.belfry.node.raft.StoppedStorage;
import io.belfry.node.store.Store;
import io.belfry.node.store.StoreException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Turns a backup into a node's Raft directory, or a stopped node's into a backup. */
public final class Offline {
  private static final long CACHE_BYTES = 16 << 20;
  private static final long ROCKSDB_BYTES = 64 << 20;

  private Offline() {}

  /**
   * Makes the Raft directory of one founding member. Each member gets the same rows.
   *
   * @param scratch a new directory on the same file system, which the caller deletes
   */
  public static void restore(BackupFile backup, List<Member> members, Path raft, Path scratch)
      throws IOException {
    Path unpacked = scratch.resolve("unpacked");
    backup.unpack(unpacked);
    RestoredStorage storage = new RestoredStorage(raft);
    withStore(
        unpacked,
        scratch,
        store -> {
          store.markRestored();
          store.checkpoint(storage.snapshotFiles(), Runnable::run).join();
          return store.census();
        });
    storage.finish(members);
  }

  /**
   * Writes a backup of a stopped node's snapshot and of all the log that follows it.
   *
   * @param scratch a new directory, which the caller deletes
   */
  public static StoppedStorage.Reach salvage(
      String clusterId, String nodeId, Path raft, Path scratch, OutputStream out)
      throws IOException {
    StoppedStorage storage = new StoppedStorage(raft);
    Path checkpoint = scratch.resolve("checkpoint");
    record Replayed(StoppedStorage.Reach reach, Store.Census census) {}
    Replayed replayed =
        withStore(
            storage.snapshotFiles(),
            scratch,
            store -> {
              Engine engine = new Engine(store, ChangeListener.NONE);
              StoppedStorage.Reach reach =
                  storage.replay(scratch, entry -> engine.apply(entry, /* awaited= */ false));
              store.checkpoint(checkpoint, Runnable::run).join();
              return new Replayed(reach, store.census());
            });
    BackupFile.write(
        BackupFile.describe(clusterId, nodeId, System.currentTimeMillis(), replayed.census()),
        checkpoint,
        out);
    return replayed.reach();
  }

  private interface Work<T> {
    T on(Store store) throws IOException;
  }

  private static <T> T withStore(@Nullable Path checkpoint, Path scratch, Work<T> work)
      throws IOException {
    try (Store store =
        Store.open(scratch.resolve("state"), checkpoint, CACHE_BYTES, ROCKSDB_BYTES)) {
      return work.on(store);
    } catch (StoreException | CompletionException e) {
      Throwable cause = e instanceof CompletionException ? e.getCause() : e;
      if (cause instanceof StoreException failure) {
        throw new IOException(failure.problem(), e);
      }
      throw e;
    }
  }
}
