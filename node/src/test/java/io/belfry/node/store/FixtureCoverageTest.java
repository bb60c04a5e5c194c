package io.belfry.node.store;

import static com.google.common.collect.Iterables.getOnlyElement;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The layout of a table could change unnoticed if the format's fixture had no row in it. */
class FixtureCoverageTest {
  private static final Path SNAPSHOTS = Path.of("src/test/fixtures/format-1/node/raft/snapshots");

  @Test
  void formatOneHasARowInEveryTable(@TempDir Path directory) throws IOException {
    Path checkpoint = getOnlyElement(MoreFiles.listFiles(SNAPSHOTS)).resolve("files");

    try (Database database = Database.open(directory, checkpoint, 8 << 20)) {
      assertThat(Table.values()).filteredOn(table -> database.lastKey(table) == null).isEmpty();
    }
  }
}
