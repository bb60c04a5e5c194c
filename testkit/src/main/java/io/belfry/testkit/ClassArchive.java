package io.belfry.testkit;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import com.google.common.base.Suppliers;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Where node processes find their classes. Tests start hundreds of them, and an archive of classes
 * that are parsed and verified already (class-data sharing) halves what each start costs.
 *
 * @param jvmOptions name the archive, if there is one
 */
record ClassArchive(String classPath, List<String> jvmOptions) {
  private static final Logger log = LoggerFactory.getLogger(ClassArchive.class);
  private static final Supplier<ClassArchive> SHARED = Suppliers.memoize(ClassArchive::create);

  /** Java 25 uses the archive, but logs as an error that its own was made without native access. */
  private static final String QUIET = "-Xlog:cds=off";

  /** The first call makes it, which takes some seconds. */
  static ClassArchive shared() {
    return SHARED.get();
  }

  /** An archive covers only jars, and they must come first on the class path. */
  private static ClassArchive create() {
    String classPath = System.getProperty("java.class.path");
    List<String> entries =
        Splitter.on(File.pathSeparator).omitEmptyStrings().splitToList(classPath);
    List<String> jars = entries.stream().filter(entry -> entry.endsWith(".jar")).toList();
    List<String> directories = entries.stream().filter(entry -> !entry.endsWith(".jar")).toList();
    // The node is not packaged under "mvn test", and a planted bug must stay ahead of its jar.
    if (directories.stream().anyMatch(ClassArchive::holdsWhatANodeRuns)) {
      return new ClassArchive(classPath, List.of());
    }
    try {
      Path archive = record(String.join(File.pathSeparator, jars));
      return new ClassArchive(
          Stream.concat(jars.stream(), directories.stream()).collect(joining(File.pathSeparator)),
          // Not every JVM can write one.
          Files.exists(archive) ? List.of("-XX:SharedArchiveFile=" + archive, QUIET) : List.of());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (IllegalStateException e) {
      // A JVM that has no archive of its own classes may refuse to make one, or be too slow.
      log.warn("Nodes start without an archive of classes, and so more slowly", e);
      return new ClassArchive(classPath, List.of());
    }
  }

  private static boolean holdsWhatANodeRuns(String directory) {
    return Stream.of("io/belfry/node", "io/belfry/testkit")
        .anyMatch(name -> Files.exists(Path.of(directory, name)));
  }

  private static Path record(String jars) throws IOException {
    Path directory = Files.createTempDirectory("belfry-classes-");
    Runtime.getRuntime().addShutdownHook(new Thread(() -> LocalCluster.deleteTree(directory)));
    Path archive = directory.resolve("node.jsa");
    try (LocalCluster cluster = LocalCluster.create(1, directory)) {
      NodeProcess node = cluster.node(1).mainClass(Rehearsal.class).settings("disk-reserve = 0");
      node.jvmOptions("-D" + Rehearsal.ADDRESS_PROPERTY + "=" + node.address());
      node.launch(new ClassArchive(jars, List.of("-XX:ArchiveClassesAtExit=" + archive)));
      if (node.awaitExit() != 0) {
        throw new IllegalStateException("a node failed its rehearsal\n" + node.logTail());
      }
    }
    return archive;
  }
}
