package io.belfry.scripts;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import io.belfry.testkit.ChildProcesses;
import io.belfry.testkit.FreePorts;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The scripts in {@code bin/}, run from another directory and in the C locale. */
class ScriptsTest {
  private static final String DIR = "my \"data\"";

  private final int basePort = FreePorts.takeRange(26);
  @TempDir Path workingDirectory;

  private record Result(int exitCode, String output) {}

  @AfterEach
  void stopNodes() throws Exception {
    succeed("stop.sh --dir \"$DIR\"");
  }

  @Test
  void startBringsUpWhatIsDownAndStopKeepsTheData() throws Exception {
    // This builds the node and the command line, if Maven has not packaged them yet.
    succeed("belfry --help");
    assertThat(run("belfry-node --config absent.conf"))
        .satisfies(result -> assertThat(result.output).contains("no settings file absent.conf"));

    Stopwatch watch = Stopwatch.createStarted();
    String output = succeed("start.sh --dir \"$DIR\" --base-port $PORT");
    Duration elapsed = watch.elapsed();
    List<ProcessHandle> first = nodes();
    System.out.println("start.sh took " + elapsed.toMillis() + " ms");
    assertThat(output).containsPattern("The leader is node-[123]");
    assertThat(first).allSatisfy(node -> assertThat(node.info().command().get()).endsWith("java"));
    assertThat(Files.readAllLines(nodeFile(1, "logs/console.log"))).hasSize(1);
    assertThat(nodeFile(1, "logs/belfry.log")).content().contains("Started node-1");

    assertThat(succeed("start.sh --dir \"$DIR\" --base-port $PORT")).doesNotContain("Started");
    assertThat(nodes()).isEqualTo(first);
    assertThat(run("start.sh --dir \"$DIR\" --nodes 5").output).contains("holds a cluster of 3");

    ChildProcesses.signal(first.get(1), "KILL");
    succeed("start.sh --dir \"$DIR\"");
    List<ProcessHandle> second = nodes();
    assertThat(second).startsWith(first.get(0)).endsWith(first.get(2)).doesNotContain(first.get(1));

    succeed("belfry schedule 订单 '关闭 🔔' --in 0s");
    succeed("stop.sh --dir \"$DIR\"");
    assertThat(nodeFile(1, "pid")).doesNotExist();
    assertThat(nodeFile(1, "logs/belfry.log")).content().contains("Stopped");

    succeed("start.sh --dir \"$DIR\"");
    assertThat(nodes()).doesNotContainAnyElementsOf(second);
    assertThat(succeed("belfry consume 订单 --count 1")).contains("关闭 🔔");
    assertThat(elapsed)
        .as("15 s are promised on a quiet machine")
        .isLessThan(Duration.ofMinutes(1));
  }

  @Test
  void aNodeOutlivesARebuildOfItsJar() throws Exception {
    succeed("belfry --help");
    // A checkout of its own, since other tests use the real one's jar.
    succeed(
        """
        set -e
        mkdir -p checkout/{node,proto}/src/main checkout/{build-parent,node/target}
        cd checkout
        touch -t 200001010000 {.,build-parent,node,proto}/pom.xml {node,proto}/src/main
        cp -R "$ROOT"/{bin,conf} .
        cp "$ROOT"/node/target/{belfry-node.jar,classpath} node/target
        ln -s "$ROOT/node/target/lib" node/target/lib""");
    succeed("checkout/bin/start.sh --dir \"$DIR\" --base-port $PORT --nodes 1");

    Files.writeString(workingDirectory.resolve("checkout/node/target/belfry-node.jar"), "rebuilt");
    // The next start copies the new jar, and that must not harm the running node either.
    assertThat(run("checkout/bin/belfry-node --config x").output).contains("main class");

    succeed("belfry schedule orders 'still here' --in 0s");
    assertThat(succeed("belfry consume orders --count 1")).contains("still here");
  }

  @Test
  void aStalePidFileNeverCostsAnotherProcessItsLife() throws Exception {
    Process bystander = ChildProcesses.start(new ProcessBuilder("sleep", "600"));
    try {
      Files.createDirectories(nodeFile(1, ""));
      Files.writeString(nodeFile(1, "pid"), bystander.pid() + "\n");
      assertThat(succeed("stop.sh --dir \"$DIR\"")).startsWith("No node is running");

      Files.writeString(nodeFile(1, "pid"), bystander.pid() + "\n");
      assertThat(succeed("start.sh --dir \"$DIR\" --base-port $PORT --nodes 1"))
          .contains("Started node-1");
      assertThat(succeed("stop.sh --dir \"$DIR\"")).isEqualTo("Stopped node-1.\n");
      assertThat(bystander.isAlive()).isTrue();
    } finally {
      bystander.destroyForcibly();
    }
  }

  @Test
  void startShowsWhyANodeRefusedAndLeavesNoHalfOfANewCluster() throws Exception {
    try (var taken = new ServerSocket(basePort + 2, 1, InetAddress.getLoopbackAddress())) {
      Result result = run("start.sh --dir \"$DIR\" --base-port $PORT");

      assertThat(result.exitCode).isEqualTo(1);
      assertThat(result.output)
          .contains("node-2 did not start: cannot listen", ":" + taken.getLocalPort(), "in use");
      assertThat(succeed("stop.sh --dir \"$DIR\"")).startsWith("No node is running");
    }
  }

  @Test
  void theDemoClosesTheUnpaidOrdersThroughALeaderKillAndCleansUp() throws Exception {
    String output = succeed("demo.sh");

    assertThat(output)
        .containsSubsequence("close order 2 ", "kill -9", "close order 12 ", " ms late", "Stopped")
        .doesNotContain("close order 3 ");
    assertThat(workingDirectory).isDirectoryNotContaining("glob:**/belfry-demo*");
  }

  @ParameterizedTest
  @CsvSource({"0, 0, true", "0, 1, false", "1, 0, false"})
  void aNodeTrimsItsMemoryOnlyWithGlibcAndAJavaThatCan(
      int exitCodeOfGetconf, int exitCodeOfTrial, boolean trims) throws Exception {
    Path bin = Files.createDirectories(workingDirectory.resolve("jdk/bin"));
    // This builds the node with the real Java, if Maven has not packaged it yet.
    run("belfry-node --config absent.conf");
    writeScript(bin.resolve("getconf"), "exit " + exitCodeOfGetconf);
    writeScript(
        bin.resolve("java"),
        """
        case "$*" in
          -version) echo 'openjdk version "17.0.1" 2021' ;;
          *' -version') exit %d ;;
          *) echo "$@" ;;
        esac"""
            .formatted(exitCodeOfTrial));

    String command = succeed("JAVA_HOME=jdk PATH=jdk/bin:$PATH belfry-node --config x");

    assertThat(command).contains("io.belfry.node.Main");
    assertThat(command.contains("-XX:TrimNativeHeapInterval")).isEqualTo(trims);
  }

  @ParameterizedTest
  @CsvSource({"start.sh --dir \"$DIR\", 11.0.2", "belfry-node --config x, 1.8.0_392", "belfry, 16"})
  void tooOldAJavaIsNamedInOneLine(String command, String version) throws Exception {
    Path java = Files.createDirectories(workingDirectory.resolve("old jdk/bin")).resolve("java");
    writeScript(java, "echo 'openjdk version \"" + version + "\" 2019' >&2");

    Result result = run("JAVA_HOME='old jdk' " + command);

    assertThat(result.exitCode).isEqualTo(2);
    assertThat(result.output).hasLineCount(1).contains("Java 17 or newer", "is Java " + version);
  }

  @ParameterizedTest
  @CsvSource({
    "start.sh --nodes 2, --nodes is 2",
    "start.sh --base-port=http, --base-port is http",
    "start.sh --base-port 65511, --base-port is 65511",
    "start.sh --dir, --dir needs a value",
    "stop.sh --force, unknown argument --force",
    "belfry-node, --config FILE",
    "BELFRY_HEAP=lots belfry-node --config x, BELFRY_HEAP is lots"
  })
  void aBadArgumentIsNamedInOneLine(String command, String cause) throws Exception {
    Result result = run(command);

    assertThat(result.exitCode).isEqualTo(2);
    assertThat(result.output).hasLineCount(1).contains(cause);
  }

  private static void writeScript(Path file, String body) throws IOException {
    Files.writeString(file, "#!/bin/sh\n" + body + "\n");
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
  }

  private Path nodeFile(int number, String name) {
    return workingDirectory.resolve(DIR).resolve("node-" + number).resolve(name);
  }

  private List<ProcessHandle> nodes() throws IOException {
    List<ProcessHandle> nodes = new ArrayList<>();
    for (int number = 1; number <= 3; number++) {
      long pid = Long.parseLong(Files.readString(nodeFile(number, "pid")).strip());
      nodes.add(ProcessHandle.of(pid).orElseThrow());
    }
    nodes.forEach(ChildProcesses::bindToThisJvm);
    return nodes;
  }

  private String succeed(String command) throws Exception {
    Result result = run(command);
    assertThat(result.exitCode).as("%s%n%s", command, result.output).isZero();
    return result.output;
  }

  private Result run(String command) throws Exception {
    // In a file, the command's bytes do not depend on this JVM's locale.
    Path script = Files.writeString(workingDirectory.resolve("command.sh"), command);
    Path output = workingDirectory.resolve("output");
    ProcessBuilder builder =
        new ProcessBuilder("bash", script.toString())
            .directory(workingDirectory.toFile())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile());
    builder
        .environment()
        .putAll(
            Map.of(
                "PATH",
                System.getProperty("belfry.root") + "/bin:" + System.getenv("PATH"),
                "ROOT",
                System.getProperty("belfry.root"),
                "JAVA_HOME",
                System.getProperty("java.home"),
                "LC_ALL",
                "C",
                "TMPDIR",
                workingDirectory.toString(),
                "BELFRY_SERVERS",
                "127.0.0.1:" + (basePort + 1),
                "DIR",
                DIR,
                "PORT",
                Integer.toString(basePort)));
    Process process = ChildProcesses.start(builder);
    try {
      assertThat(process.waitFor(4, TimeUnit.MINUTES)).as("%s ended", command).isTrue();
      return new Result(process.exitValue(), new String(Files.readAllBytes(output), UTF_8));
    } finally {
      process.destroy();
    }
  }
}
