package io.belfry.node.raft;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.Parser;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.CRC32C;

/** File operations that survive a power cut, and the checksum that small files end with. */
final class Disk {
  private static final boolean WINDOWS = System.getProperty("os.name", "").startsWith("Windows");

  private Disk() {}

  static int crc32c(ByteBuffer bytes) {
    CRC32C crc = new CRC32C();
    crc.update(bytes);
    return (int) crc.getValue();
  }

  /** The bytes, followed by their checksum. */
  static byte[] seal(byte[] bytes) {
    return ByteBuffer.allocate(bytes.length + Integer.BYTES)
        .put(bytes)
        .putInt(checksumWithLength(bytes, bytes.length))
        .array();
  }

  static boolean isSealed(byte[] sealed) {
    int length = sealed.length - Integer.BYTES;
    return length >= 0
        && ByteBuffer.wrap(sealed).getInt(length) == checksumWithLength(sealed, length);
  }

  /** The plain checksum of nothing is zero, which would let four zero bytes pass for a file. */
  private static int checksumWithLength(byte[] bytes, int length) {
    return crc32c(ByteBuffer.wrap(bytes, 0, length)) ^ ~length;
  }

  static <M extends Message> M unseal(byte[] sealed, Parser<M> parser, Path origin)
      throws DamageException, InvalidProtocolBufferException {
    if (!isSealed(sealed)) {
      throw new DamageException(origin, "its checksum is wrong");
    }
    return parser.parseFrom(sealed, 0, sealed.length - Integer.BYTES);
  }

  /** Replaces a file whole or not at all. */
  static void replace(Path file, byte[] bytes) throws IOException {
    Path draft = file.resolveSibling(file.getFileName() + ".tmp");
    try (FileOutputStream out = new FileOutputStream(draft.toFile())) {
      out.write(bytes);
      out.getFD().sync();
    }
    move(draft, file);
  }

  static void move(Path from, Path to) throws IOException {
    Files.move(from, to, ATOMIC_MOVE);
    syncParent(to);
  }

  static void createDirectory(Path directory) throws IOException {
    Path parent = directory.toAbsolutePath().getParent();
    if (parent != null && !Files.isDirectory(parent)) {
      createDirectory(parent);
    }
    Files.createDirectories(directory);
    syncParent(directory);
  }

  static void syncParent(Path path) throws IOException {
    Path parent = path.toAbsolutePath().getParent();
    if (parent != null) {
      syncDirectory(parent);
    }
  }

  static void syncDirectory(Path directory) throws IOException {
    // Windows cannot open a directory.
    if (!WINDOWS) {
      try (FileChannel channel = FileChannel.open(directory)) {
        channel.force(true);
      }
    }
  }

  static void deleteTree(Path path) throws IOException {
    if (Files.exists(path)) {
      MoreFiles.deleteRecursively(path, RecursiveDeleteOption.ALLOW_INSECURE);
    }
  }
}
