package io.belfry.jepsen.workload;

import com.google.protobuf.Message;
import io.belfry.jepsen.history.Call;
import io.belfry.jepsen.history.Recorder;
import io.belfry.v1.Job;
import io.belfry.v1.JobState;
import io.belfry.v1.ListJobsResponse;
import io.belfry.v1.ReceiveResponse;
import io.grpc.Status;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** Ends a round: acks all that is left, then lists each queue for the checkers. */
final class Drain {
  private final Caller caller;
  private final Recorder recorder;

  Drain(Caller caller, Recorder recorder) {
    this.caller = caller;
    this.recorder = recorder;
  }

  void run(Collection<String> queues, Duration limit) throws InterruptedException {
    long deadlineUs = recorder.nowUs() + limit.toNanos() / 1000;
    List<String> pending = new ArrayList<>(queues);
    while (!pending.isEmpty() && recorder.nowUs() < deadlineUs) {
      for (String queue : List.copyOf(pending)) {
        if (!ackSome(queue)
            && list(queue).stream().allMatch(job -> job.getState() == JobState.JOB_STATE_DEAD)) {
          pending.remove(queue);
        }
      }
      Thread.sleep(100);
    }
    recorder.markDrained();
    for (String queue : queues) {
      var unused = list(queue);
    }
  }

  private boolean ackSome(String queue) throws InterruptedException {
    if (caller.call(Requests.receive(queue, 1000, 0, 5000)).response()
            instanceof ReceiveResponse response
        && response.getDeliveriesCount() > 0) {
      caller.call(Requests.ack(response.getDeliveriesList()));
      return true;
    }
    return false;
  }

  private List<Job> list(String queue) throws InterruptedException {
    List<Job> jobs = new ArrayList<>();
    String token = "";
    do {
      Call call = insist(caller, Requests.list(queue).setPageToken(token).build());
      if (!(call.response() instanceof ListJobsResponse page)) {
        break;
      }
      jobs.addAll(page.getJobsList());
      token = page.getNextPageToken();
    } while (!token.isEmpty());
    return jobs;
  }

  /** Makes a call on a healthy cluster, which must not leave it unanswered for long. */
  static Call insist(Caller caller, Message request) throws InterruptedException {
    Call call = caller.call(request);
    for (int i = 0; i < 10 && call.unknown(); i++) {
      call = caller.call(call.request());
    }
    if (!call.answered() && call.code() != Status.Code.NOT_FOUND) {
      throw new IllegalStateException(call.method() + " failed without a fault: " + call.code());
    }
    return call;
  }
}
