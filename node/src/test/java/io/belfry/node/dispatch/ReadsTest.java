package io.belfry.node.dispatch;

import static io.belfry.v1.JobState.JOB_STATE_UNSPECIFIED;
import static org.assertj.core.api.Assertions.assertThat;

import io.belfry.node.model.JobPage;
import io.belfry.node.model.JobQuery;
import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Policy;
import io.belfry.node.store.Store;
import io.belfry.node.store.StoredQueue;
import io.belfry.v1.Job;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A queue of which a drain has left a few jobs, with the tombstones of the rest between them. */
class ReadsTest {
  private static final int JOBS = 100_000;
  private static final int KEPT_ONE_IN = 1_000;

  private Store store;
  private StoredQueue queue;
  private final List<String> ids = new ArrayList<>();

  @BeforeEach
  void drain(@TempDir Path directory) {
    // With this much memory RocksDB writes no file, and so merges no tombstone away.
    store = Store.open(directory, null, 1 << 20, 512 << 20);
    queue = store.queues().create("q", Policy.getDefaultInstance());
    IntStream.range(0, JOBS).forEach(this::add);
    for (int number = 0; number < JOBS; number++) {
      store.makeRoom();
      if (number % KEPT_ONE_IN != 0) {
        store.jobs().remove(queue, job(number));
      }
    }
    // These stay in the write cache, and some fall on either side of each page's end.
    for (int number = KEPT_ONE_IN / 2; number < JOBS; number += KEPT_ONE_IN) {
      add(number);
    }
    for (int number = 0; number < JOBS; number += KEPT_ONE_IN / 2) {
      ids.add(job(number).getId());
    }
  }

  @AfterEach
  void close() {
    store.close();
  }

  @Test
  void aListingGoesInShortPagesAndMissesNoJob() {
    Reads reads = new Reads(store, new Windows(store, 1_000, 0, /* leads= */ false, null));
    List<String> listed = new ArrayList<>();
    JobPage.Cursor cursor = null;
    do {
      JobPage page = reads.jobs(new JobQuery("q", JOB_STATE_UNSPECIFIED, "", 1_000, cursor));
      assertThat(page.jobs()).hasSizeBetween(1, ids.size() / 4);
      page.jobs().stream().map(Job::getId).forEach(listed::add);
      cursor = page.next();
    } while (cursor != null);

    assertThat(listed).isEqualTo(ids);
  }

  @Test
  void theEnginesScanIsNeverCutShort() {
    assertThat(store.scans().pageInIdOrder(queue, "", "", 1_000).cutShort()).isTrue();

    assertThat(store.scans().inIdOrder(queue, "", "", 1_000)).map(JobRecord::getId).isEqualTo(ids);
  }

  private void add(int number) {
    store.makeRoom();
    store.jobs().put(queue, null, job(number), null, null);
  }

  private static JobRecord job(int number) {
    return JobRecord.newBuilder().setId("id-" + (JOBS + number)).setSequence(number).build();
  }
}
