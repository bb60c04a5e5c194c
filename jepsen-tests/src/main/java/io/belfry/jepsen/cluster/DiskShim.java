package io.belfry.jepsen.cluster;

import com.google.common.hash.Hashing;
import com.google.common.io.Resources;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Optional;

/** Builds the library that nodes preload for power cuts and full disks. */
public final class DiskShim {
  private DiskShim() {}

  /** Why this machine cannot run it, if it cannot. */
  public static Optional<String> obstacle() {
    if (!System.getProperty("os.name").equals("Linux")) {
      return Optional.of("power cuts and full disks need Linux");
    }
    return Tools.ofThisProcess().find("cc").isPresent()
        ? Optional.empty()
        : Optional.of("power cuts and full disks need a C compiler (cc) on the PATH");
  }

  static Path library() throws IOException, InterruptedException {
    Tools tools = Tools.ofThisProcess();
    byte[] source = Resources.toByteArray(Resources.getResource(DiskShim.class, "disk-shim.c"));
    Path library = tools.cache().resolve("disk-shim-" + Hashing.sha256().hashBytes(source) + ".so");
    if (!Files.exists(library)) {
      Path input = Files.write(Files.createTempFile(tools.cache(), "disk-shim", ".c"), source);
      Path output = Path.of(input + ".so");
      try {
        tools.run(
            new ProcessBuilder(
                "cc",
                "-shared",
                "-fPIC",
                "-O2",
                "-o",
                output.toString(),
                input.toString(),
                "-ldl",
                "-pthread"));
        Files.move(output, library, StandardCopyOption.ATOMIC_MOVE);
      } finally {
        Files.delete(input);
      }
    }
    return library;
  }
}
