package io.belfry.node.dispatch;

import io.belfry.node.engine.Views;
import io.belfry.node.model.JobPage;
import io.belfry.node.model.JobQuery;
import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Lane;
import io.belfry.node.model.Limits;
import io.belfry.node.model.TimeKey;
import io.belfry.node.store.JobScans.Page;
import io.belfry.node.store.Store;
import io.belfry.node.store.StoredQueue;
import io.belfry.v1.Job;
import io.belfry.v1.JobState;
import io.belfry.v1.Queue;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Answers reads from the state of one moment. Each looks at a bounded number of rows. */
final class Reads {
  /** It leaves room in a reply for one more job of the largest size, and the page token. */
  private static final int MAX_PAGE_BYTES = Limits.MAX_MESSAGE_BYTES / 2;

  private static final long HEADER_HEAP_BYTES = 200;

  private final Store store;
  private final Windows windows;
  private final Views views;

  Reads(Store store, Windows windows) {
    this.store = store;
    this.windows = windows;
    this.views = new Views(store);
  }

  Optional<Job> job(String queueName, String id) {
    StoredQueue queue = store.queues().find(queueName);
    return queue == null ? Optional.empty() : views.job(queue, id, windows.nowMs());
  }

  JobPage jobs(JobQuery query) {
    StoredQueue queue = store.queues().find(query.queue());
    if (queue == null) {
      return new JobPage(List.of(), null);
    }
    boolean anyState = query.state() == JobState.JOB_STATE_UNSPECIFIED;
    boolean byId = anyState || !query.idPrefix().isEmpty();
    // Where the state filters rows out, it is worth looking at more than a page of them.
    int limit = byId && !anyState ? Limits.MAX_BATCH : query.pageSize();
    Page page = byId ? inIdOrder(queue, query, limit + 1) : inTimeOrder(queue, query, limit + 1);
    List<JobRecord> rows = page.jobs();
    List<Job> jobs = new ArrayList<>();
    long bytes = 0;
    int seen = 0;
    while (seen < Math.min(rows.size(), limit)
        && jobs.size() < query.pageSize()
        && bytes < MAX_PAGE_BYTES) {
      JobRecord row = rows.get(seen++);
      if (anyState || Views.state(row, windows.nowMs()) == query.state()) {
        Job job = views.summary(queue, row, windows.nowMs());
        jobs.add(job);
        bytes += job.getSerializedSize() + HEADER_HEAP_BYTES * job.getHeadersCount();
      }
    }
    JobRecord last = seen < rows.size() ? rows.get(seen - 1) : page.last();
    return new JobPage(jobs, last == null ? null : cursor(last));
  }

  Optional<Queue> queue(String name) {
    return Optional.ofNullable(store.queues().find(name)).map(this::describe);
  }

  List<Queue> queues(String after, int limit) {
    List<Queue> queues = new ArrayList<>();
    store.queues().page(after, limit).forEach(queue -> queues.add(describe(queue)));
    return queues;
  }

  private Queue describe(StoredQueue queue) {
    Window window = windows.find(queue, Lane.LANE_WAITING);
    return window == null
        ? Views.queue(queue, 0, 0)
        : Views.queue(queue, window.ready(), window.lagMs());
  }

  private Page inIdOrder(StoredQueue queue, JobQuery query, int limit) {
    String fromId = query.after() == null ? "" : query.after().id() + '\0';
    return store.scans().pageInIdOrder(queue, query.idPrefix(), fromId, limit);
  }

  private Page inTimeOrder(StoredQueue queue, JobQuery query, int limit) {
    Lane lane =
        switch (query.state()) {
          case JOB_STATE_LEASED -> Lane.LANE_LEASED;
          case JOB_STATE_DEAD -> Lane.LANE_DEAD;
          default -> Lane.LANE_WAITING;
        };
    TimeKey present = TimeKey.at(windows.nowMs() + 1);
    JobPage.Cursor after = query.after();
    TimeKey from =
        after == null
            ? windows.floor(queue, lane)
            : new TimeKey(after.timeMs(), after.sequence()).next();
    if (query.state() == JobState.JOB_STATE_SCHEDULED && from.isBefore(present)) {
      from = present;
    }
    TimeKey until = query.state() == JobState.JOB_STATE_READY ? present : TimeKey.LAST;
    return store.scans().pageInTimeOrder(queue, lane, from, until, limit);
  }

  private static JobPage.Cursor cursor(JobRecord job) {
    TimeKey key = TimeKey.of(job);
    return new JobPage.Cursor(key.timeMs(), key.sequence(), job.getId());
  }
}
