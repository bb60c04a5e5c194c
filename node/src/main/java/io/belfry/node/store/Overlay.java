package io.belfry.node.store;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * The file in a checkpoint that holds what the {@link WriteCache} had not written. Giving those
 * rows to RocksDB for each snapshot would cost more than all else that happens to a short-lived
 * job.
 *
 * <p>It is a series of blocks, each a length, a CRC-32C and that many bytes, ended by an empty one.
 * A block is a series of rows: a byte for the table, the key's length, the value's length or -1 for
 * a removal, the key and the value. Lengths and checksums take four bytes, big-endian.
 */
final class Overlay {
  static final String FILE_NAME = "overlay";

  private static final int BLOCK_BYTES = 256 << 10;
  private static final int BLOCK_HEADER_BYTES = 2 * Integer.BYTES;
  private static final int ROW_HEADER_BYTES = 1 + 2 * Integer.BYTES;

  /** Well above a block that ends with the largest row. */
  private static final int MAX_BLOCK_BYTES = 8 << 20;

  /** One large sync at the end would hold up the log's. */
  private static final int BYTES_PER_SYNC = 4 << 20;

  private Overlay() {}

  /** Empties a snapshot of the slots into the file, and syncs it. */
  static void write(Path checkpoint, Slots changes) {
    try (FileChannel file =
        FileChannel.open(
            checkpoint.resolve(FILE_NAME),
            StandardOpenOption.CREATE_NEW,
            StandardOpenOption.WRITE)) {
      Blocks blocks = new Blocks(file);
      changes.drainTo(blocks);
      blocks.finish();
      file.force(/* metaData= */ true);
    } catch (IOException | UncheckedIOException e) {
      throw new StoreException("saving a snapshot", e);
    }
  }

  /** Passes on the rows of each block, once its checksum has proved right. */
  static void read(Path file, RowSink rows) throws IOException {
    if (!Files.exists(file)) {
      throw new IOException(file + " is missing");
    }
    try (DataInputStream in =
        new DataInputStream(new BufferedInputStream(new FileInputStream(file.toFile())))) {
      for (ByteBuffer block = readBlock(in); block.hasRemaining(); block = readBlock(in)) {
        while (block.hasRemaining()) {
          Table table = Table.withCode(block.get());
          byte[] key = new byte[block.getInt()];
          int valueBytes = block.getInt();
          byte[] value = valueBytes < 0 ? null : new byte[valueBytes];
          block.get(key);
          if (value != null) {
            block.get(value);
          }
          rows.set(table, key, value);
        }
      }
      if (in.read() >= 0) {
        throw new IOException("the overlay goes on after its end");
      }
    } catch (EOFException e) {
      throw new IOException("the overlay is cut short", e);
    }
  }

  private static ByteBuffer readBlock(DataInputStream in) throws IOException {
    int length = in.readInt();
    int checksum = in.readInt();
    if (length < 0 || length > MAX_BLOCK_BYTES) {
      throw new IOException("a block of the overlay has the length " + length);
    }
    byte[] block = new byte[length];
    in.readFully(block);
    if (crc32c(block, 0, length) != checksum) {
      throw new IOException("a block of the overlay fails its checksum");
    }
    return ByteBuffer.wrap(block);
  }

  private static int crc32c(byte[] bytes, int start, int length) {
    CRC32C crc = new CRC32C();
    crc.update(bytes, start, length);
    return (int) crc.getValue();
  }

  private static final class Blocks implements RowSink {
    private final FileChannel file;
    private ByteBuffer block = ByteBuffer.allocate(BLOCK_BYTES).position(BLOCK_HEADER_BYTES);
    private int unsyncedBytes;

    Blocks(FileChannel file) {
      this.file = file;
    }

    @Override
    public void set(Table table, byte[] key, byte @Nullable [] value) {
      int bytes = ROW_HEADER_BYTES + key.length + (value == null ? 0 : value.length);
      if (bytes > block.remaining()) {
        endBlockIfBegun();
      }
      if (bytes > block.remaining()) {
        block = ByteBuffer.allocate(BLOCK_HEADER_BYTES + bytes).position(BLOCK_HEADER_BYTES);
      }
      block.put(table.code()).putInt(key.length).putInt(value == null ? -1 : value.length).put(key);
      if (value != null) {
        block.put(value);
      }
    }

    void finish() {
      endBlockIfBegun();
      endBlock();
    }

    private void endBlockIfBegun() {
      if (block.position() > BLOCK_HEADER_BYTES) {
        endBlock();
      }
    }

    private void endBlock() {
      int length = block.position() - BLOCK_HEADER_BYTES;
      block.putInt(0, length);
      block.putInt(Integer.BYTES, crc32c(block.array(), BLOCK_HEADER_BYTES, length));
      try {
        for (block.flip(); block.hasRemaining(); ) {
          unsyncedBytes += file.write(block);
        }
        if (unsyncedBytes >= BYTES_PER_SYNC) {
          file.force(/* metaData= */ false);
          unsyncedBytes = 0;
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e.getMessage(), e);
      }
      block.clear().position(BLOCK_HEADER_BYTES);
    }
  }
}
