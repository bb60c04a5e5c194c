package io.belfry.node.backup;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.StandardOpenOption.CREATE_NEW;

import com.google.common.hash.HashCode;
import com.google.common.hash.Hashing;
import com.google.common.hash.HashingInputStream;
import com.google.common.hash.HashingOutputStream;
import com.google.common.io.MoreFiles;
import com.google.protobuf.InvalidProtocolBufferException;
import io.belfry.node.model.Formats;
import io.belfry.node.raft.Origin;
import io.belfry.node.store.Store;
import io.belfry.node.store.TableFiles;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A backup file that has been read to its end and found whole. Numbers are big-endian.
 *
 * <pre>
 *  8 bytes   "BELFRYBK"
 *  4         the format
 *  4         the length of the header
 *  4         the CRC-32C of those 16 bytes, which every format begins with
 *  ...       a {@link BackupHeader}
 *  4         its CRC-32C
 *  ...       the contents of the files that it lists
 * 32         the SHA-256 of all that comes before
 * </pre>
 *
 * @param id the first digits of the SHA-256
 */
public record BackupFile(Path path, long bytes, String id, BackupHeader header) {
  private static final byte[] MAGIC = "BELFRYBK".getBytes(US_ASCII);
  private static final int PREAMBLE_BYTES = MAGIC.length + 2 * Integer.BYTES;
  private static final int DIGEST_BYTES = 32;
  private static final int MAX_HEADER_BYTES = 8 << 20;
  private static final int BUFFER_BYTES = 256 << 10;
  private static final Pattern PLAIN_NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,63}");

  /** Reads a file through. An {@link IllegalArgumentException} says what is wrong with it. */
  public static BackupFile check(Path path) throws IOException {
    return read(path, null);
  }

  /** Writes the checkpoint's files into a new directory, and checks them again on the way. */
  void unpack(Path directory) throws IOException {
    if (!read(path, Files.createDirectories(directory)).equals(this)) {
      throw refusal(path, "changed while it was being read");
    }
  }

  /** A header that lacks only the list of files. */
  static BackupHeader.Builder describe(
      String clusterId, String nodeId, long timeMs, Store.Census census) {
    return BackupHeader.newBuilder()
        .setDataFormat(Formats.DATA)
        .setClusterId(clusterId)
        .setNodeId(nodeId)
        .setTimeMs(timeMs)
        .setQueues(census.queues())
        .setUnfinishedJobs(census.unfinishedJobs());
  }

  /** Writes a checkpoint out as a backup. It neither flushes nor closes the stream. */
  static void write(BackupHeader.Builder header, Path checkpoint, OutputStream target)
      throws IOException {
    for (Path file : MoreFiles.listFiles(checkpoint).stream().sorted().toList()) {
      header.addFilesBuilder().setName(file.getFileName().toString()).setSize(Files.size(file));
    }
    byte[] headerBytes = header.build().toByteArray();
    HashingOutputStream out = new HashingOutputStream(Hashing.sha256(), target);
    ByteBuffer preamble = ByteBuffer.allocate(PREAMBLE_BYTES);
    writeSealed(preamble.put(MAGIC).putInt(Formats.BACKUP).putInt(headerBytes.length).array(), out);
    writeSealed(headerBytes, out);
    byte[] buffer = new byte[BUFFER_BYTES];
    for (BackupHeader.File file : header.getFilesList()) {
      Path source = checkpoint.resolve(file.getName());
      // Otherwise the digest would vouch for bits that have flipped since RocksDB wrote them.
      TableFiles.check(source);
      try (InputStream in = Files.newInputStream(source)) {
        copy(in, file.getSize(), out, buffer);
      }
    }
    target.write(out.hash().asBytes());
  }

  private static BackupFile read(Path path, @Nullable Path unpackInto) throws IOException {
    if (Files.exists(path) && !Files.isRegularFile(path)) {
      throw refusal(path, "is not a regular file");
    }
    try (InputStream raw = Files.newInputStream(path)) {
      HashingInputStream in = new HashingInputStream(Hashing.sha256(), raw);
      int headerBytes = readPreamble(path, in);
      BackupHeader header = parseHeader(path, readSealed(path, in, headerBytes));
      long bytes = Files.size(path);
      checkLength(path, bytes, headerBytes, header);
      byte[] buffer = new byte[BUFFER_BYTES];
      for (BackupHeader.File file : header.getFilesList()) {
        try (OutputStream out =
            unpackInto == null
                ? OutputStream.nullOutputStream()
                : Files.newOutputStream(unpackInto.resolve(file.getName()), CREATE_NEW)) {
          copy(in, file.getSize(), out, buffer);
        }
      }
      HashCode digest = in.hash();
      if (!Arrays.equals(digest.asBytes(), readExactly(raw, DIGEST_BYTES))) {
        throw refusal(path, "is damaged: its checksum is wrong");
      }
      return new BackupFile(
          path, bytes, digest.toString().substring(0, Origin.BACKUP_ID_DIGITS), header);
    } catch (EOFException e) {
      throw refusal(path, "is cut short");
    } catch (InvalidProtocolBufferException e) {
      throw refusal(path, "is damaged: its header is unreadable");
    }
  }

  /** Returns the length of the header. */
  private static int readPreamble(Path path, InputStream in) throws IOException {
    byte[] magic = in.readNBytes(MAGIC.length);
    if (!Arrays.equals(magic, MAGIC)) {
      throw refusal(
          path,
          magic.length == 0
              ? "is empty"
              : "is not a Belfry backup; if it was compressed or encrypted, undo that first");
    }
    ByteBuffer preamble = ByteBuffer.allocate(PREAMBLE_BYTES).put(magic);
    preamble.put(readExactly(in, preamble.remaining())).position(MAGIC.length);
    checkSeal(path, preamble.array(), in);
    checkFormat(path, "format", preamble.getInt(), Formats.BACKUP);
    int headerBytes = preamble.getInt();
    if (headerBytes < 0 || headerBytes > MAX_HEADER_BYTES) {
      throw refusal(path, "is damaged: its header is too long");
    }
    return headerBytes;
  }

  private static BackupHeader parseHeader(Path path, byte[] bytes) throws IOException {
    BackupHeader header = BackupHeader.parseFrom(bytes);
    checkFormat(path, "data format", header.getDataFormat(), Formats.DATA);
    Set<String> names = new HashSet<>();
    for (BackupHeader.File file : header.getFilesList()) {
      if (!PLAIN_NAME.matcher(file.getName()).matches() || !names.add(file.getName())) {
        throw refusal(path, "lists a file name that no backup has, so Belfry did not write it");
      }
    }
    return header;
  }

  private static void checkFormat(Path path, String what, int found, int newest) {
    if (found < 1) {
      throw refusal(path, "is damaged: it names no " + what);
    }
    if (found > newest) {
      throw refusal(
          path,
          "has %s %s, from a newer Belfry; this one reads up to format %s"
              .formatted(what, found, newest));
    }
  }

  private static void checkLength(Path path, long bytes, int headerBytes, BackupHeader header) {
    long expected = PREAMBLE_BYTES + 2L * Integer.BYTES + headerBytes + DIGEST_BYTES;
    for (BackupHeader.File file : header.getFilesList()) {
      expected += file.getSize();
      if (file.getSize() < 0 || expected < 0) {
        throw refusal(path, "is damaged: it lists an impossible size");
      }
    }
    if (bytes != expected) {
      throw refusal(
          path,
          "%s: it has %s bytes, and should have %s"
              .formatted(bytes < expected ? "is cut short" : "is too long", bytes, expected));
    }
  }

  private static void writeSealed(byte[] bytes, OutputStream out) throws IOException {
    out.write(bytes);
    out.write(seal(bytes));
  }

  private static byte[] readSealed(Path path, InputStream in, int length) throws IOException {
    byte[] bytes = readExactly(in, length);
    checkSeal(path, bytes, in);
    return bytes;
  }

  private static void checkSeal(Path path, byte[] bytes, InputStream in) throws IOException {
    if (!Arrays.equals(seal(bytes), readExactly(in, Integer.BYTES))) {
      throw refusal(path, "is damaged: the checksum of its header is wrong");
    }
  }

  private static byte[] seal(byte[] bytes) {
    int crc = Hashing.crc32c().hashBytes(bytes).asInt();
    return ByteBuffer.allocate(Integer.BYTES).putInt(crc).array();
  }

  private static byte[] readExactly(InputStream in, int length) throws IOException {
    byte[] bytes = in.readNBytes(length);
    if (bytes.length < length) {
      throw new EOFException();
    }
    return bytes;
  }

  private static void copy(InputStream in, long bytes, OutputStream out, byte[] buffer)
      throws IOException {
    for (long left = bytes; left > 0; ) {
      if (Thread.currentThread().isInterrupted()) {
        throw new InterruptedIOException("interrupted");
      }
      int read = in.read(buffer, 0, (int) Math.min(left, buffer.length));
      if (read < 0) {
        throw new EOFException("a file is shorter than it was");
      }
      out.write(buffer, 0, read);
      left -= read;
    }
  }

  private static IllegalArgumentException refusal(Path path, String problem) {
    return new IllegalArgumentException(path + " " + problem);
  }
}
