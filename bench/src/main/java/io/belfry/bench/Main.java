package io.belfry.bench;

import io.belfry.bench.driver.Subject;
import io.belfry.bench.workload.Workload;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import picocli.CommandLine;

/** The entry point of {@code bin/bench.sh}, which names the checkout in {@code belfry.root}. */
public final class Main {
  private static final int FAILED = 1;
  private static final int BAD_INPUT = 2;

  private Main() {}

  public static void main(String[] args) {
    System.exit(run(System.out, System.err, args));
  }

  /** Prints the report on {@code out} and all else on {@code err}, and returns the exit code. */
  static int run(PrintStream out, PrintStream err, String... args) {
    Options options = new Options();
    try {
      CommandLine command = new CommandLine(options).setExpandAtFiles(false);
      command.parseArgs(args);
      if (options.help) {
        command.usage(out, CommandLine.Help.Ansi.OFF);
        return 0;
      }
      options.check();
      List<Workload> workloads = options.workloads();
      List<Subject> subjects =
          options.subjects(
              Objects.requireNonNullElse(System.getenv("PATH"), ""),
              advice -> err.println("Leaving out a peer: " + advice));
      if (!Files.exists(Path.of("/proc/self/status"))) {
        throw new IllegalArgumentException("this needs Linux, whose /proc it reads");
      }

      Run run = new Run(options, subjects, Path.of(System.getProperty("belfry.root")), err);
      for (Workload workload : workloads) {
        run.measure(workload);
      }
      run.report().forEach(out::println);
      return run.passed() ? 0 : FAILED;
    } catch (CommandLine.ParameterException | IllegalArgumentException e) {
      err.println("bench.sh: " + e.getMessage());
      return BAD_INPUT;
    } catch (IOException e) {
      err.println("bench.sh: " + e);
      return FAILED;
    }
  }
}
