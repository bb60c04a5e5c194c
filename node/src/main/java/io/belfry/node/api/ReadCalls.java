package io.belfry.node.api;

import io.belfry.node.dispatch.Queues;
import io.belfry.node.model.JobPage;
import io.belfry.node.model.JobQuery;
import io.belfry.node.security.Grant;
import io.belfry.v1.GetJobRequest;
import io.belfry.v1.GetJobResponse;
import io.belfry.v1.Job;
import io.belfry.v1.JobState;
import io.belfry.v1.ListJobsRequest;
import io.belfry.v1.ListJobsResponse;
import io.belfry.v1.ListQueuesRequest;
import io.belfry.v1.ListQueuesResponse;
import io.belfry.v1.Queue;
import io.grpc.Status;
import java.util.List;
import java.util.Optional;

/** Checks and translates the calls that read jobs and queues. Any thread may call it. */
final class ReadCalls {
  private static final int DEFAULT_PAGE_SIZE = 100;

  private final Queues queues;

  ReadCalls(Queues queues) {
    this.queues = queues;
  }

  Plan<GetJobResponse> getJob(GetJobRequest request) {
    String queue = Fields.name("queue", request.getQueue());
    String id = Fields.name("id", request.getId());
    return Plan.read(queue, () -> queues.getJob(queue, id).thenApply(job -> found(request, job)));
  }

  Plan<ListJobsResponse> listJobs(ListJobsRequest request) {
    String queue = Fields.name("queue", request.getQueue());
    JobState state = listedState(request);
    String prefix = request.getIdPrefix();
    if (!prefix.isEmpty()) {
      Fields.name("id_prefix", prefix);
    }
    int pageSize = Fields.count("page_size", request.getPageSize(), DEFAULT_PAGE_SIZE);
    PageTokens tokens = PageTokens.ofJobs(queue, state, prefix);
    JobPage.Cursor after =
        request.getPageToken().isEmpty() ? null : tokens.decode(request.getPageToken());
    JobQuery query = new JobQuery(queue, state, prefix, pageSize, after);
    return Plan.read(queue, () -> queues.listJobs(query).thenApply(page -> jobPage(page, tokens)));
  }

  Plan<ListQueuesResponse> listQueues(ListQueuesRequest request, Grant grant) {
    int pageSize = Fields.count("page_size", request.getPageSize(), DEFAULT_PAGE_SIZE);
    String token = request.getPageToken();
    String after = token.isEmpty() ? "" : PageTokens.OF_QUEUES.decode(token).id();
    VisibleQueues visible = new VisibleQueues(queues, grant);
    // One extra queue tells whether there is another page.
    return Plan.read(
        "", () -> visible.after(after, pageSize + 1).thenApply(l -> queuePage(l, pageSize)));
  }

  private static JobState listedState(ListJobsRequest request) {
    JobState state = request.getState();
    return switch (state) {
      case JOB_STATE_UNSPECIFIED,
          JOB_STATE_SCHEDULED,
          JOB_STATE_READY,
          JOB_STATE_LEASED,
          JOB_STATE_DEAD ->
          state;
      case JOB_STATE_DONE, JOB_STATE_CANCELLED ->
          throw Failure.invalid("state is " + state + "; only unfinished jobs can be listed");
      case UNRECOGNIZED ->
          throw Failure.invalid("state is " + request.getStateValue() + ", which is no JobState");
    };
  }

  private static GetJobResponse found(GetJobRequest request, Optional<Job> job) {
    if (job.isEmpty()) {
      throw new Failure(
          Status.Code.NOT_FOUND,
          Failure.Outcome.REFUSED,
          "queue \"%s\" has no job \"%s\"".formatted(request.getQueue(), request.getId()));
    }
    return GetJobResponse.newBuilder().setJob(job.get()).build();
  }

  private static ListJobsResponse jobPage(JobPage page, PageTokens tokens) {
    JobPage.Cursor next = page.next();
    return ListJobsResponse.newBuilder()
        .addAllJobs(page.jobs())
        .setNextPageToken(next == null ? "" : tokens.encode(next))
        .build();
  }

  private static ListQueuesResponse queuePage(List<Queue> found, int pageSize) {
    if (found.size() <= pageSize) {
      return ListQueuesResponse.newBuilder().addAllQueues(found).build();
    }
    JobPage.Cursor last = new JobPage.Cursor(0, 0, found.get(pageSize - 1).getName());
    return ListQueuesResponse.newBuilder()
        .addAllQueues(found.subList(0, pageSize))
        .setNextPageToken(PageTokens.OF_QUEUES.encode(last))
        .build();
  }
}
