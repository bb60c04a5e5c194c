package io.belfry.jepsen;

import io.belfry.jepsen.check.Checker;
import io.belfry.jepsen.check.Evidence;
import io.belfry.jepsen.check.Liveness;
import io.belfry.jepsen.check.Verdict;
import io.belfry.jepsen.cluster.EndStates;
import io.belfry.jepsen.cluster.Testbed;
import io.belfry.jepsen.fault.Fault;
import io.belfry.jepsen.fault.Nemesis;
import io.belfry.jepsen.history.History;
import io.belfry.jepsen.history.HistoryFile;
import io.belfry.jepsen.history.Recorder;
import io.belfry.jepsen.report.Figures;
import io.belfry.jepsen.report.Report;
import io.belfry.jepsen.workload.Workload;
import io.belfry.testkit.NodeProcess;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One cluster from its start to its verdicts.
 *
 * @param directory gets the history, the nodes' logs and the report
 */
record Round(long seed, int nodes, Path directory) {
  static final String HISTORY_FILE = "history.tsv.gz";
  private static final Logger log = LoggerFactory.getLogger(Round.class);

  /** Runs episodes of faults until there are no more, or the time is up. */
  Result run(Iterator<List<Fault>> episodes, Duration length)
      throws IOException, InterruptedException {
    Recorder recorder = new Recorder();
    String trouble = "";
    try (Testbed testbed = new Testbed(nodes, directory, seed, recorder)) {
      try {
        play(testbed, recorder, episodes, length);
      } catch (IOException | ExecutionException | TimeoutException | RuntimeException e) {
        // What has happened so far may show why, so it is still checked and reported.
        log.error("Seed {} broke off", seed, e);
        trouble = e.toString();
      }
    }
    History history = recorder.history();
    HistoryFile.write(history, directory.resolve(HISTORY_FILE));
    return judge("Seed %d on %d nodes".formatted(seed, nodes), history, trouble, directory);
  }

  /** Checks a history, and writes its report into the directory. */
  static Result judge(String title, History history, String trouble, Path directory)
      throws IOException {
    Evidence evidence = Evidence.of(history);
    List<Verdict> verdicts = Checker.checkAll(evidence);
    Path report = directory.resolve("report.html");
    Report.write(report, title, evidence, verdicts, trouble);
    return new Result(title, verdicts, trouble, Figures.of(evidence), report);
  }

  private void play(
      Testbed testbed, Recorder recorder, Iterator<List<Fault>> episodes, Duration length)
      throws IOException, InterruptedException, ExecutionException, TimeoutException {
    testbed.start();
    SplittableRandom seeds = new SplittableRandom(seed);
    List<String> servers = testbed.nodes().stream().map(NodeProcess::advertisedAddress).toList();
    try (Workload workload = new Workload(servers, seeds.nextLong(), recorder)) {
      workload.start();
      Nemesis nemesis = new Nemesis(testbed, recorder, seeds.nextLong());
      nemesis.awaitRecovery();
      long endUs = recorder.nowUs() + length.toNanos() / 1000;
      while (episodes.hasNext() && recorder.nowUs() < endUs) {
        List<Fault> episode = episodes.next();
        log.info(
            "{} s: {}", recorder.nowUs() / 1_000_000, episode.stream().map(Fault::label).toList());
        nemesis.run(episode);
      }
      nemesis.awaitWorker();
      testbed.catchUpClocks();
      workload.drain(Liveness.BOUND);
    }
    EndStates.record(testbed, recorder);
  }
}
