package io.belfry.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.belfry.cli.bulk.FileJob;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Reads the payload that a command was given. */
final class Payload {
  static final String ARGUMENT_HELP = "The payload as text, or - to read standard input.";
  static final String FILE_HELP = "Read the payload from a file, byte for byte.";

  /** What Java puts in place of an argument's undecodable bytes. */
  static final String REPLACEMENT = "\ufffd";

  private Payload() {}

  static byte[] read(@Nullable String argument, @Nullable Path file, Shell shell)
      throws IOException {
    if (file != null) {
      if (argument != null) {
        throw Failure.badInput("give a payload or --file, not both");
      }
      if (file.toString().equals("-")) {
        return readBounded(shell.in());
      }
      try (InputStream in = Files.newInputStream(notADirectory(file))) {
        return readBounded(in);
      }
    }
    if (argument == null) {
      throw Failure.badInput(
          "the payload is missing: give its text (\"\" for none), - for standard input, or --file");
    }
    if (argument.contains(REPLACEMENT)) {
      throw Failure.badInput(
          "the payload is not UTF-8 text; pass it on standard input or with --file");
    }
    return argument.equals("-") ? readBounded(shell.in()) : argument.getBytes(UTF_8);
  }

  static Path notADirectory(Path file) {
    if (Files.isDirectory(file)) {
      throw Failure.badInput(file + " is a directory");
    }
    return file;
  }

  private static byte[] readBounded(InputStream in) throws IOException {
    byte[] bytes = in.readNBytes(FileJob.MAX_PAYLOAD_BYTES + 1);
    if (bytes.length > FileJob.MAX_PAYLOAD_BYTES) {
      throw Failure.badInput(
          "the payload is over the limit of " + FileJob.MAX_PAYLOAD_BYTES + " bytes");
    }
    return bytes;
  }
}
