package io.belfry.cli;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/** Writes keys, certificates and tokens. None of them may replace a file. */
final class NewFiles {
  private NewFiles() {}

  /** Only its owner can read it, from the first byte. */
  static void secret(Path file, String text) throws IOException {
    write(file, text, "rw-------");
  }

  static void open(Path file, String text) throws IOException {
    write(file, text, "rw-r--r--");
  }

  static Failure exists(Path file) {
    return Failure.badInput(file + " exists; remove it first to make a new one");
  }

  private static void write(Path file, String text, String permissions) throws IOException {
    try {
      Files.createFile(
          file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(permissions)));
    } catch (FileAlreadyExistsException e) {
      throw exists(file);
    }
    Files.writeString(file, text);
  }
}
