package io.belfry.node.dispatch;

import static io.belfry.v1.JobState.JOB_STATE_READY;
import static io.belfry.v1.JobState.JOB_STATE_UNSPECIFIED;
import static org.assertj.core.api.Assertions.assertThat;

import io.belfry.node.clock.TimeSource;
import io.belfry.node.model.Cancel;
import io.belfry.node.model.Command;
import io.belfry.node.model.Entry;
import io.belfry.node.model.JobPage;
import io.belfry.node.model.JobQuery;
import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Lane;
import io.belfry.node.model.Policy;
import io.belfry.node.store.Store;
import io.belfry.node.store.StoredQueue;
import io.belfry.v1.CancelResponse;
import io.belfry.v1.Job;
import io.belfry.v1.JobState;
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
  private static final TimeSource AT_ONE_MS =
      new TimeSource() {
        @Override
        public long wallNanos() {
          return 1_000_000;
        }

        @Override
        public long monotonicNanos() {
          return 0;
        }
      };

  private Store store;
  private StoredQueue queue;

  @BeforeEach
  void drain(@TempDir Path directory) {
    // With this much memory RocksDB writes no file, and so merges no tombstone away.
    store = Store.open(directory, null, 1 << 20, 512 << 20);
    queue = store.queues().create("q", Policy.getDefaultInstance());
    for (int number = 0; number < JOBS; number++) {
      store.makeRoom();
      store.jobs().put(queue, null, job(number), null, null);
    }
    for (int number = 0; number < JOBS; number++) {
      store.makeRoom();
      if (number % KEPT_ONE_IN != 0) {
        store.jobs().remove(queue, job(number));
      }
    }
  }

  @AfterEach
  void close() {
    store.close();
  }

  @Test
  void aListingGoesInShortPagesAndMissesNoJob() {
    addJobsBetween();

    assertListsInShortPages(JOB_STATE_UNSPECIFIED, "", ids(0, KEPT_ONE_IN / 2));
    assertListsInShortPages(JOB_STATE_READY, "id-", ids(0, KEPT_ONE_IN / 2));
    assertListsInShortPages(JOB_STATE_READY, "", ids(0, KEPT_ONE_IN / 2));
  }

  @Test
  void aPageAlsoEndsAtAJobThatHasJustChanged() {
    for (int number = 0; number < JOBS; number += KEPT_ONE_IN) {
      store.jobs().put(queue, job(number), job(number), null, null);
    }

    assertListsInShortPages(JOB_STATE_UNSPECIFIED, "", ids(0, KEPT_ONE_IN));
    assertListsInShortPages(JOB_STATE_READY, "", ids(0, KEPT_ONE_IN));
  }

  @Test
  void aWindowLoadsInShortPagesAndMissesNoJob() {
    addJobsBetween();
    Windows windows = new Windows(store, 100_000, AT_ONE_MS, /* leads= */ true, null);
    Window window = windows.find(queue, Lane.LANE_WAITING);

    windows.advance(1, ripe -> {});
    assertThat(windows.weight()).isBetween(1L, 2L * JOBS / KEPT_ONE_IN / 3);
    assertThat(window.take(1_000, job -> true))
        .map(timer -> timer.job.getId())
        .isEqualTo(ids(0, KEPT_ONE_IN / 2));
  }

  @Test
  void readyJobsAreCountedInShortStepsAndEachOnce() {
    addJobsBetween();
    Windows windows = new Windows(store, 200, AT_ONE_MS, /* leads= */ true, null);
    Window window = windows.find(queue, Lane.LANE_WAITING);

    windows.advance(1, ripe -> {});
    assertThat(window.ready()).isBetween(1L, 2L * windows.maxPageSize() - 1);
    for (long nowMs = 10; nowMs < 200; nowMs += 10) {
      windows.advance(nowMs, ripe -> {});
    }
    assertThat(window.ready()).isEqualTo(2 * JOBS / KEPT_ONE_IN);
  }

  @Test
  void anEmptyPageLeadsOnAndHidesNoJobFromACancel() {
    for (int number = 0; number < JOBS / 4; number += KEPT_ONE_IN) {
      store.jobs().remove(queue, job(number));
    }
    List<String> left = new ArrayList<>(ids(JOBS / 4, KEPT_ONE_IN));

    JobPage first = page(JOB_STATE_UNSPECIFIED, "id-", null);
    assertThat(first.jobs()).isEmpty();
    assertThat(page(JOB_STATE_UNSPECIFIED, "id-", first.next()).jobs())
        .map(Job::getId)
        .startsWith(left.get(0));

    store.jobs().put(queue, null, job(1), null, null);
    left.add(0, job(1).getId());
    Command.Builder cancel =
        Command.newBuilder().setQueue("q").setCancel(Cancel.newBuilder().setIdPrefix("id-"));
    Entry entry = Entry.newBuilder().addCommands(cancel).build();
    assertThat(dispatcher().apply(entry, true).get(0).getCancel().getResultsList())
        .map(CancelResponse.Result::getId)
        .isEqualTo(left);
  }

  /** These stay in the write cache, and some fall on either side of each page's end. */
  private void addJobsBetween() {
    for (int number = KEPT_ONE_IN / 2; number < JOBS; number += KEPT_ONE_IN) {
      store.jobs().put(queue, null, job(number), null, null);
    }
  }

  private void assertListsInShortPages(JobState state, String prefix, List<String> ids) {
    List<String> listed = new ArrayList<>();
    JobPage.Cursor cursor = null;
    int pages = 0;
    do {
      assertThat(++pages).isLessThan(10);
      JobPage page = page(state, prefix, cursor);
      assertThat(page.jobs()).hasSizeLessThan(ids.size() / 3);
      page.jobs().stream().map(Job::getId).forEach(listed::add);
      cursor = page.next();
    } while (cursor != null);
    assertThat(listed).isEqualTo(ids);
  }

  private JobPage page(JobState state, String prefix, JobPage.Cursor after) {
    return dispatcher().reads().jobs(new JobQuery("q", state, prefix, 1_000, after));
  }

  /** A follower, which proposes nothing. */
  private Dispatcher dispatcher() {
    return new Dispatcher(
        store,
        1_000,
        TimeSource.SYSTEM,
        (command, onReply, onFailure) -> {},
        () -> true,
        event -> {});
  }

  private static List<String> ids(int from, int step) {
    return IntStream.iterate(from, number -> number < JOBS, number -> number + step)
        .mapToObj(number -> job(number).getId())
        .toList();
  }

  private static JobRecord job(int number) {
    return JobRecord.newBuilder().setId("id-" + (JOBS + number)).setSequence(number).build();
  }
}
