package io.belfry.node.raft;

import static io.belfry.node.raft.StorageTest.publish;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SnapshotShelfTest {
  @TempDir Path live;
  @TempDir Path directory;
  private SnapshotShelf shelf;

  @BeforeEach
  void open() throws IOException {
    shelf = new SnapshotShelf(directory, 0);
    Files.writeString(live.resolve("1.sst"), "first");
  }

  private SavedSnapshot save(long index) throws IOException {
    Path files = Files.createDirectories(SavedSnapshot.filesIn(shelf.savingDirectory()));
    Files.createLink(files.resolve("1.sst"), live.resolve("1.sst"));
    return publish(shelf, index);
  }

  @Test
  void anUnchangedTableIsNotReadAgainSoItsDamageIsNotBlessed() throws IOException {
    SavedSnapshot first = save(1);
    Damage.flipBit(live.resolve("1.sst"), 0);
    SavedSnapshot second = save(2);

    assertThat(second.manifest().getFiles(0)).isEqualTo(first.manifest().getFiles(0));
    assertThat(second.holds(second.manifest().getFiles(0))).isFalse();
  }

  @Test
  void aNewTableUnderAnOldNameGetsANewChecksum() throws IOException {
    save(1);
    Files.delete(live.resolve("1.sst"));
    Files.writeString(live.resolve("1.sst"), "other");
    SavedSnapshot second = save(2);

    assertThat(second.holds(second.manifest().getFiles(0))).isTrue();
  }

  @Test
  void anOldSnapshotStaysOnlyWhileItIsBeingSent() throws IOException {
    save(1);
    SavedSnapshot sending = shelf.acquireLatest();
    save(2);
    shelf.tidy();
    assertThat(sending.directory()).exists();

    shelf.release(sending);
    for (int turn = 0; turn < 100 && shelf.isUntidy(); turn++) {
      shelf.tidy();
    }
    assertThat(sending.directory()).doesNotExist();
    assertThat(shelf.acquire(1)).isNull();
  }

  @Test
  void anUnfinishedCheckHoldsUpTheNextStartOnlyAfterACrash() throws IOException {
    save(1);
    Damage.flipBit(live.resolve("1.sst"), 0);
    new SnapshotShelf(directory, 0).spareNextStart();

    assertThat(new SnapshotShelf(directory, 0).latest()).isNotNull();
    assertThatThrownBy(() -> new SnapshotShelf(directory, 0)).isInstanceOf(DamageException.class);
  }

  @Test
  void tablesBeyondTheBudgetAreCheckedWhileRunningAndThenAtTheNextStart() throws IOException {
    save(1);
    new SnapshotShelf(directory, 0).tidy();
    Damage.flipBit(live.resolve("1.sst"), 0);

    SnapshotShelf restarted = new SnapshotShelf(directory, 0);
    assertThatThrownBy(restarted::tidy).isInstanceOf(DamageException.class);
    assertThatThrownBy(() -> new SnapshotShelf(directory, 0)).isInstanceOf(DamageException.class);
  }
}
