package io.belfry.cli.bulk;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/**
 * Temporary files that only their owner can read, and that vanish even if the process is killed.
 */
final class ScratchFile {
  private ScratchFile() {}

  static FileChannel create(Path directory) throws IOException {
    return FileChannel.open(
        Files.createTempFile(directory, "belfry-import", null),
        StandardOpenOption.READ,
        StandardOpenOption.WRITE,
        StandardOpenOption.DELETE_ON_CLOSE);
  }

  /** Reads a file from its start. Closing the stream, as parsers do, leaves the file open. */
  static InputStream fromStart(FileChannel file) throws IOException {
    return new FilterInputStream(Channels.newInputStream(file.position(0))) {
      @Override
      public void close() {}
    };
  }
}
