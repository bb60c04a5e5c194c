package io.belfry.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.belfry.cli.text.SafeText;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.Map;

/**
 * What a command is given by whoever runs it. Standard output is not a {@code PrintStream}, which
 * would hide a closed pipe or a full disk.
 */
record Shell(
    InputStream in,
    OutputStream out,
    PrintStream err,
    boolean outIsTerminal,
    boolean errIsTerminal,
    Map<String, String> environment,
    ZoneId zone) {
  private static final int FILE_TYPE_BITS = 0xf000;
  private static final int CHARACTER_DEVICE = 0x2000;

  /** Standard output could not be written. */
  static final class OutputException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    OutputException(IOException cause) {
      super("cannot write the output: " + cause.getMessage(), cause);
    }
  }

  static Shell ofThisProcess() {
    return new Shell(
        System.in,
        new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), 64 << 10),
        new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8),
        mayBeTerminal(1),
        mayBeTerminal(2),
        System.getenv(),
        ZoneId.systemDefault());
  }

  /** Prints a sentence, whose control characters are escaped. */
  void say(String sentence) {
    writeLine(SafeText.line(sentence).getBytes(UTF_8));
  }

  /** Prints data and a line feed: exactly to a file or a pipe, and escaped to a terminal. */
  void printData(byte[] data) {
    writeLine(outIsTerminal ? SafeText.block(data).getBytes(UTF_8) : data);
  }

  /** Prints a line on standard error, after all that was printed before it. */
  void warn(String message) {
    try {
      out.flush();
    } catch (IOException e) {
      // The command's last flush reports this, and the message is needed all the more.
    }
    err.println("belfry: " + SafeText.line(message));
  }

  void flush() {
    try {
      out.flush();
    } catch (IOException e) {
      throw new OutputException(e);
    }
  }

  private void writeLine(byte[] line) {
    try {
      out.write(line);
      out.write('\n');
    } catch (IOException e) {
      throw new OutputException(e);
    }
  }

  /** {@code System.console()} will not do: it is null as soon as standard input is redirected. */
  private static boolean mayBeTerminal(int descriptor) {
    try {
      Object mode = Files.getAttribute(Path.of("/dev/fd/" + descriptor), "unix:mode");
      return ((Integer) mode & FILE_TYPE_BITS) == CHARACTER_DEVICE;
    } catch (IOException | UnsupportedOperationException | IllegalArgumentException e) {
      return true;
    }
  }
}
