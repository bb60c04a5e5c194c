package io.belfry.node.raft;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.util.Objects.requireNonNull;

import com.alipay.sofa.jraft.entity.LogEntry;
import com.alipay.sofa.jraft.entity.codec.v2.V2Decoder;
import com.alipay.sofa.jraft.entity.codec.v2.V2Encoder;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInput;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One file of the log, named for its first index. Each record is the length of an entry, a
 * checksum, and the entry in JRaft's encoding. After the last comes the end of the file, or an end
 * mark: the length -1, and the number of records in place of a checksum.
 *
 * <p>A sync takes half as long if it changes no file size and allocates no block. So a segment
 * overwrites a {@linkplain Spares spare} file if there is one, and otherwise follows a small write
 * with filler for the next ones to overwrite. Whatever lies beyond the end mark means nothing.
 *
 * <p>A checksum is the entry's CRC-32C. All but the first, and the end mark's number, are XORed
 * with that first one. To leave a payload in a spare that passes for a record, a caller would have
 * to foresee that entry, and each but JRaft's own holds a time in nanoseconds.
 *
 * <p>One thread writes and any may read. Reads avoid channels, which an interrupt would close.
 */
final class Segment implements Closeable {
  private static final Logger log = LoggerFactory.getLogger(Segment.class);

  private static final int HEADER_BYTES = 2 * Integer.BYTES;
  private static final int BUFFER_BYTES = 64 << 10;

  private static final int END_MARK = -1;

  private static final int FILLER_BYTES = 64 << 10;

  /** Larger writes would use filler up too soon to repay writing it. */
  private static final int SMALL_WRITE_BYTES = FILLER_BYTES / 16;

  private final Path path;
  private final long firstIndex;
  private final RandomAccessFile file;
  private final DataOutputStream out;
  private final RandomAccessFile in;

  /** Record {@code i} lies between {@code offsets[i]} and {@code offsets[i + 1]}. */
  private int[] offsets = new int[256];

  private int count;

  /** The first record's checksum, or zero if there is none. */
  private int salt;

  private int syncedBytes;

  /** Where the file ends, if this object has left anything after the records. */
  private volatile long filledBytes;

  /**
   * Opens or creates a file. One that exists counts as empty until it is {@linkplain #scan
   * scanned}, and must be {@linkplain #cutAfter cut} before it is appended to.
   */
  Segment(Path directory, long firstIndex) throws IOException {
    this.path = pathOf(directory, firstIndex);
    this.firstIndex = firstIndex;
    this.file = new RandomAccessFile(path.toFile(), "rw");
    this.out =
        new DataOutputStream(
            new BufferedOutputStream(new FileOutputStream(file.getFD()), BUFFER_BYTES));
    this.in = new RandomAccessFile(path.toFile(), "r");
  }

  /** Begins a segment in a file whose entries all came before this index. */
  static Segment overwriting(Path spare, long firstIndex) throws IOException {
    Path directory = requireNonNull(spare.getParent());
    long size = Files.size(spare);
    Files.move(spare, pathOf(directory, firstIndex), ATOMIC_MOVE);
    Segment segment = new Segment(directory, firstIndex);
    segment.filledBytes = size;
    return segment;
  }

  private static Path pathOf(Path directory, long firstIndex) {
    return directory.resolve(String.format(Locale.ROOT, "%020d.log", firstIndex));
  }

  Path path() {
    return path;
  }

  long firstIndex() {
    return firstIndex;
  }

  synchronized long lastIndex() {
    return firstIndex + count - 1;
  }

  /** The size of the good records. */
  synchronized int bytes() {
    return offsets[count];
  }

  /** Reads the records up to the first bad one. */
  void scan(Consumer<LogEntry> visitor) throws IOException {
    long size = Files.size(path);
    try (DataInputStream records =
        new DataInputStream(
            new BufferedInputStream(new FileInputStream(path.toFile()), BUFFER_BYTES))) {
      while (true) {
        byte[] body = readRecord(records, size - bytes(), salt);
        LogEntry entry = decode(body, lastIndex() + 1);
        if (body == null || entry == null) {
          return;
        }
        added(body);
        visitor.accept(entry);
      }
    }
  }

  /** Whether anything but the end mark follows the good records. */
  synchronized boolean hasBadTail() throws IOException {
    long left = in.length() - bytes();
    in.seek(bytes());
    return left > 0
        && (left < HEADER_BYTES || in.readInt() != END_MARK || in.readInt() != (count ^ salt));
  }

  LogEntry read(long index) throws IOException {
    byte[] body;
    synchronized (this) {
      int record = (int) (index - firstIndex);
      in.seek(offsets[record]);
      long bytesLeft = Math.min(in.length(), offsets[record + 1]) - offsets[record];
      body = readRecord(in, bytesLeft, record == 0 ? 0 : salt);
    }
    LogEntry entry = decode(body, index);
    if (entry == null) {
      throw new DamageException(path, "entry " + index + " fails its checksum");
    }
    return entry;
  }

  private static byte @Nullable [] readRecord(DataInput from, long bytesLeft, int salt)
      throws IOException {
    if (bytesLeft < HEADER_BYTES) {
      return null;
    }
    ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES);
    from.readFully(header.array());
    int length = header.getInt();
    if (length <= 0 || length > bytesLeft - HEADER_BYTES) {
      return null;
    }
    byte[] body = new byte[length];
    from.readFully(body);
    return (Disk.crc32c(ByteBuffer.wrap(body)) ^ salt) == header.getInt() ? body : null;
  }

  private static @Nullable LogEntry decode(byte @Nullable [] body, long index) {
    LogEntry entry = body == null ? null : V2Decoder.INSTANCE.decode(body);
    return entry != null && entry.getId().getIndex() == index ? entry : null;
  }

  /** Adds an entry, which must not be read before the next {@link #sync}. */
  void append(LogEntry entry) throws IOException {
    byte[] body = V2Encoder.INSTANCE.encode(entry);
    out.writeInt(body.length);
    out.writeInt(Disk.crc32c(ByteBuffer.wrap(body)) ^ salt);
    out.write(body);
    added(body);
  }

  private synchronized void added(byte[] body) {
    if (count == 0) {
      salt = Disk.crc32c(ByteBuffer.wrap(body));
    }
    if (count + 1 == offsets.length) {
      offsets = Arrays.copyOf(offsets, offsets.length * 2);
    }
    offsets[count + 1] = Math.addExact(offsets[count], HEADER_BYTES + body.length);
    count++;
  }

  void sync() throws IOException {
    int end = bytes();
    long markEnd = (long) end + HEADER_BYTES;
    int fillerBytes =
        markEnd > filledBytes && end - syncedBytes <= SMALL_WRITE_BYTES ? FILLER_BYTES : 0;
    out.writeInt(END_MARK);
    out.writeInt(count ^ salt);
    out.write(new byte[fillerBytes]);
    out.flush();
    file.seek(end);
    filledBytes = Math.max(filledBytes, markEnd + fillerBytes);
    file.getChannel().force(/* metaData= */ false);
    syncedBytes = end;
  }

  /** Durably drops all that follows an entry. */
  synchronized void cutAfter(long index) throws IOException {
    count = (int) (index - firstIndex + 1);
    salt = count == 0 ? 0 : salt;
    syncedBytes = offsets[count];
    filledBytes = 0;
    file.setLength(syncedBytes);
    file.seek(syncedBytes);
    file.getFD().sync();
  }

  /** Deletes the file durably, so that a power cut cannot reorder deletions and leave a gap. */
  void delete() throws IOException {
    closeUncut();
    Files.delete(path);
    Disk.syncParent(path);
  }

  /** Takes the file out of the log just as durably, but keeps it under another name. */
  void moveTo(Path spare) throws IOException {
    closeUncut();
    Disk.move(path, spare);
  }

  private void closeUncut() throws IOException {
    filledBytes = 0;
    close();
  }

  /** Cuts off all that follows the records. A crash leaves that to the next start. */
  @Override
  public synchronized void close() throws IOException {
    try {
      if (filledBytes > bytes()) {
        file.setLength(bytes());
      }
    } catch (IOException e) {
      log.debug("The unused end of {} stays.", path, e);
    }
    filledBytes = 0;
    try (file) {
      in.close();
    }
  }
}
