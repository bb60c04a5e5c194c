package io.belfry.node.raft;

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
 * One file of the log, named for its first index. Each record is the length of an entry, its
 * CRC-32C, and the entry in JRaft's encoding.
 *
 * <p>A small write is followed by filler, which the next ones overwrite. Their syncs then change no
 * file size and allocate no block, which spares the disk a write of metadata. Filler is not zeros,
 * since those are what a torn write may leave.
 *
 * <p>One thread writes and any may read. Reads avoid channels, which an interrupt would close.
 */
final class Segment implements Closeable {
  private static final Logger log = LoggerFactory.getLogger(Segment.class);

  private static final int HEADER_BYTES = 2 * Integer.BYTES;
  private static final int BUFFER_BYTES = 64 << 10;

  /** It reads as a negative length, so a scan ends there. */
  private static final byte FILLER = -1;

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

  private int syncedBytes;

  /** Where the latest filler ends. */
  private volatile long filledBytes;

  /**
   * Opens or creates a file. One that exists counts as empty until it is {@linkplain #scan
   * scanned}, and must be {@linkplain #cutAfter cut} before it is appended to.
   */
  Segment(Path directory, long firstIndex) throws IOException {
    this.path = directory.resolve(String.format(Locale.ROOT, "%020d.log", firstIndex));
    this.firstIndex = firstIndex;
    this.file = new RandomAccessFile(path.toFile(), "rw");
    this.out =
        new DataOutputStream(
            new BufferedOutputStream(new FileOutputStream(file.getFD()), BUFFER_BYTES));
    this.in = new RandomAccessFile(path.toFile(), "r");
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
        byte[] body = readRecord(records, size - bytes());
        LogEntry entry = decode(body, lastIndex() + 1);
        if (body == null || entry == null) {
          return;
        }
        added(body);
        visitor.accept(entry);
      }
    }
  }

  /** Whether anything but filler follows the good records. */
  synchronized boolean hasBadTail() throws IOException {
    byte[] chunk = new byte[BUFFER_BYTES];
    in.seek(bytes());
    for (int length; (length = in.read(chunk)) > 0; ) {
      for (int i = 0; i < length; i++) {
        if (chunk[i] != FILLER) {
          return true;
        }
      }
    }
    return false;
  }

  LogEntry read(long index) throws IOException {
    byte[] body;
    synchronized (this) {
      int record = (int) (index - firstIndex);
      in.seek(offsets[record]);
      body = readRecord(in, Math.min(in.length(), offsets[record + 1]) - offsets[record]);
    }
    LogEntry entry = decode(body, index);
    if (entry == null) {
      throw new DamageException(path, "entry " + index + " fails its checksum");
    }
    return entry;
  }

  private static byte @Nullable [] readRecord(DataInput from, long bytesLeft) throws IOException {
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
    return Disk.crc32c(ByteBuffer.wrap(body)) == header.getInt() ? body : null;
  }

  private static @Nullable LogEntry decode(byte @Nullable [] body, long index) {
    LogEntry entry = body == null ? null : V2Decoder.INSTANCE.decode(body);
    return entry != null && entry.getId().getIndex() == index ? entry : null;
  }

  /** Adds an entry, which must not be read before the next {@link #sync}. */
  void append(LogEntry entry) throws IOException {
    byte[] body = V2Encoder.INSTANCE.encode(entry);
    out.writeInt(body.length);
    out.writeInt(Disk.crc32c(ByteBuffer.wrap(body)));
    out.write(body);
    added(body);
  }

  private synchronized void added(byte[] body) {
    if (count + 1 == offsets.length) {
      offsets = Arrays.copyOf(offsets, offsets.length * 2);
    }
    offsets[count + 1] = Math.addExact(offsets[count], HEADER_BYTES + body.length);
    count++;
  }

  void sync() throws IOException {
    out.flush();
    int end = bytes();
    if (end >= filledBytes && end - syncedBytes <= SMALL_WRITE_BYTES) {
      byte[] filler = new byte[FILLER_BYTES];
      Arrays.fill(filler, FILLER);
      try {
        file.write(filler);
      } finally {
        file.seek(end);
      }
      filledBytes = (long) end + FILLER_BYTES;
    }
    file.getChannel().force(/* metaData= */ false);
    syncedBytes = end;
  }

  /** Durably drops all that follows an entry. */
  synchronized void cutAfter(long index) throws IOException {
    count = (int) (index - firstIndex + 1);
    syncedBytes = offsets[count];
    filledBytes = 0;
    file.setLength(syncedBytes);
    file.seek(syncedBytes);
    file.getFD().sync();
  }

  /** Deletes the file durably, so that a power cut cannot reorder deletions and leave a gap. */
  void delete() throws IOException {
    filledBytes = 0;
    close();
    Files.delete(path);
    Disk.syncParent(path);
  }

  /** Takes the filler off. A crash leaves it, for the next start to cut. */
  @Override
  public synchronized void close() throws IOException {
    try {
      if (filledBytes > bytes()) {
        file.setLength(bytes());
      }
    } catch (IOException e) {
      log.debug("The filler stays in {}.", path, e);
    }
    filledBytes = 0;
    try (file) {
      in.close();
    }
  }
}
