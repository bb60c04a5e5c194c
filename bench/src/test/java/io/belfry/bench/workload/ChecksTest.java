package io.belfry.bench.workload;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.belfry.bench.driver.Driver;
import io.belfry.bench.driver.Job;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A queue that misbehaves gives no rate. */
class ChecksTest {
  private static final int REFUSE = -1;

  /** Ignores due times, and delivers job 7 as many times as it is told. */
  private record Faulty(int copies, BlockingQueue<List<Job>> due) implements Driver {
    @Override
    public CompletableFuture<?> schedule(Job job) {
      if (job.number() == 7 && copies == REFUSE) {
        return failedFuture(new IOException("no room"));
      }
      due.add(Collections.nCopies(job.number() == 7 ? copies : 1, job));
      return completedFuture(null);
    }

    @Override
    public Receiver receiver(int maxJobs) {
      return new Receiver() {
        @Override
        public List<Job> receive() throws InterruptedException {
          return due.take();
        }

        @Override
        public void ack() {}
      };
    }

    @Override
    public long unfinished() {
      return due.size();
    }
  }

  @ParameterizedTest
  @CsvSource({"0, ' lost'", "2, 1 doubled", "1, ' early'", REFUSE + ", a call failed"})
  void theTrafficFails(int copies, String complaint) throws Exception {
    Driver queue = new Faulty(copies, new LinkedBlockingQueue<>());
    try (Traffic traffic =
        new Traffic(copies == 0 ? Duration.ofMillis(100) : Duration.ofMinutes(1))) {
      traffic.consume(queue);
      assertThatThrownBy(
              () -> {
                for (int i = 0; i < 10; i++) {
                  traffic.scheduleIn(queue, copies == 1 ? 3_600_000 : 0);
                }
                traffic.finish();
              })
          .hasMessageContaining(complaint)
          .hasMessageNotContaining(" 0" + complaint);
    }
  }
}
