package io.belfry.jepsen;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.belfry.jepsen.check.Checker;
import io.belfry.jepsen.fault.Fault;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Keeps the patches in step with the node. bin/jepsen-mutants.sh shows that each is caught. */
class MutantsTest {
  private static final Path ROOT = Path.of(System.getProperty("belfry.root"));

  static List<Path> patches() throws IOException {
    try (Stream<Path> files = Files.list(ROOT.resolve("jepsen-tests/mutants"))) {
      return files.sorted().toList();
    }
  }

  @ParameterizedTest
  @MethodSource("patches")
  void stillAppliesAndCompiles(Path patch, @TempDir Path copy) throws Exception {
    assertThat(Fault.parse(values(patch, "Faults: ").get(0))).isNotEmpty();
    assertThat(Arrays.stream(Checker.values()).map(Checker::label))
        .contains(values(patch, "Caught-by: ").get(0));
    List<String> javac =
        new ArrayList<>(List.of("-proc:none", "-encoding", "UTF-8", "-d", copy.toString()));
    javac.addAll(List.of("-cp", System.getProperty("java.class.path")));
    for (String file : values(patch, "+++ b/")) {
      Files.createDirectories(copy.resolve(file).getParent());
      javac.add(Files.copy(ROOT.resolve(file), copy.resolve(file)).toString());
    }

    Process git =
        new ProcessBuilder("git", "apply", patch.toString())
            .directory(copy.toFile())
            .redirectErrorStream(true)
            .start();
    String complaint = new String(git.getInputStream().readAllBytes(), UTF_8);
    assertThat(git.waitFor()).as(complaint).isZero();

    ByteArrayOutputStream errors = new ByteArrayOutputStream();
    int status =
        ToolProvider.getSystemJavaCompiler()
            .run(null, errors, errors, javac.toArray(String[]::new));
    assertThat(status).as(errors.toString(UTF_8)).isZero();
  }

  private static List<String> values(Path patch, String prefix) throws IOException {
    return Files.readAllLines(patch).stream()
        .filter(line -> line.startsWith(prefix))
        .map(line -> line.substring(prefix.length()))
        .toList();
  }
}
