package io.belfry.node.store;

import com.google.protobuf.ByteString;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Bytes that are handed out at one end and freed at the other, in chunks that are used again. What
 * lives here for a second or two costs the garbage collector nothing, where objects would be copied
 * at each collection.
 *
 * <p>An address is a chunk's number and an offset, so later allocations have greater addresses.
 */
@SuppressWarnings("ByteBufferBackingArray") // Each chunk wraps a whole array.
final class Arena {
  /** The address of nothing. */
  static final long NONE = 0;

  private static final int OFFSET_BITS = 16;
  private static final int CHUNK_BYTES = 1 << OFFSET_BITS;

  /**
   * Load comes in waves. A chunk that is dropped in a trough has to be made anew, copied by the
   * collector, and cleared away by a full collection.
   */
  private static final int MAX_SPARE_CHUNKS = 256;

  /** With the number of snapshots that there had been when its bytes were last nobody else's. */
  private record Chunk(ByteBuffer bytes, long ownSince) {}

  private final Deque<ByteBuffer> spare = new ArrayDeque<>();
  private final AtomicInteger openSnapshots;
  private final boolean isSnapshot;
  private @Nullable Chunk[] chunks = new Chunk[16];
  private long firstChunk = 1;
  private long nextChunk = 1;
  private int leftInChunk;
  private long usedBytes;
  private long snapshots;

  Arena() {
    openSnapshots = new AtomicInteger();
    isSnapshot = false;
  }

  private Arena(Arena source) {
    openSnapshots = source.openSnapshots;
    isSnapshot = true;
    chunks = source.chunks.clone();
    firstChunk = source.firstChunk;
    nextChunk = source.nextChunk;
  }

  /** All the bytes that it has ever handed out or skipped. */
  long usedBytes() {
    return usedBytes;
  }

  /** Returns the address of bytes that lie in one chunk, and may hold anything. */
  long allocate(int bytes) {
    if (bytes > leftInChunk) {
      usedBytes += leftInChunk;
      addChunk(bytes);
    }
    long chunk = nextChunk - 1;
    int offset = read(chunk << OFFSET_BITS).capacity() - leftInChunk;
    leftInChunk -= bytes;
    usedBytes += bytes;
    return chunk << OFFSET_BITS | offset;
  }

  long add(ByteString bytes) {
    long address = allocate(Integer.BYTES + bytes.size());
    ByteBuffer chunk = write(address).putInt(offset(address), bytes.size());
    bytes.copyTo(chunk.array(), offset(address) + Integer.BYTES);
    return address;
  }

  /** A copy of what was {@linkplain #add added}. */
  ByteString get(long address) {
    ByteBuffer chunk = read(address);
    int offset = offset(address);
    return ByteString.copyFrom(chunk.array(), offset + Integer.BYTES, chunk.getInt(offset));
  }

  static int offset(long address) {
    return (int) address & (CHUNK_BYTES - 1);
  }

  /** The chunk of an address, for absolute reads. */
  ByteBuffer read(long address) {
    return chunk(address >>> OFFSET_BITS).bytes();
  }

  /** The chunk of an address, for absolute writes. A snapshot keeps the bytes that it had. */
  ByteBuffer write(long address) {
    long number = address >>> OFFSET_BITS;
    Chunk chunk = chunk(number);
    if (isShared(chunk)) {
      // An oversized chunk is never written again, so this one has the usual size.
      chunk = new Chunk(spareOrNew().put(0, chunk.bytes().array()), snapshots);
      chunks[place(number)] = chunk;
    }
    return chunk.bytes();
  }

  /** Frees the chunks before that of an address. */
  void freeBefore(long address) {
    for (; firstChunk < address >>> OFFSET_BITS; firstChunk++) {
      Chunk chunk = chunk(firstChunk);
      chunks[place(firstChunk)] = null;
      if (!isSnapshot
          && !isShared(chunk)
          && chunk.bytes().capacity() == CHUNK_BYTES
          && spare.size() < MAX_SPARE_CHUNKS) {
        spare.push(chunk.bytes());
      }
    }
  }

  void freeAll() {
    // The chunk that is being filled stays.
    freeBefore((leftInChunk == 0 ? nextChunk : nextChunk - 1) << OFFSET_BITS);
  }

  /** The bytes as they are now, for another thread to read and then {@linkplain #close close}. */
  Arena snapshot() {
    snapshots++;
    openSnapshots.incrementAndGet();
    return new Arena(this);
  }

  /** Ends a snapshot, and lets go of its bytes. A second call does nothing. */
  synchronized void close() {
    if (chunks.length > 0) {
      chunks = new Chunk[0];
      openSnapshots.decrementAndGet();
    }
  }

  private boolean isShared(Chunk chunk) {
    return chunk.ownSince() != snapshots && openSnapshots.get() > 0;
  }

  private void addChunk(int bytes) {
    if (nextChunk - firstChunk == chunks.length) {
      @Nullable Chunk[] more = new Chunk[2 * chunks.length];
      for (long number = firstChunk; number < nextChunk; number++) {
        more[(int) number & (more.length - 1)] = chunk(number);
      }
      chunks = more;
    }
    ByteBuffer fresh = bytes > CHUNK_BYTES ? oversized(bytes) : spareOrNew();
    chunks[place(nextChunk++)] = new Chunk(fresh, snapshots);
    leftInChunk = fresh.capacity();
  }

  private ByteBuffer spareOrNew() {
    return spare.isEmpty() ? wrap(new byte[CHUNK_BYTES]) : spare.pop();
  }

  /** Spares give way to it, so that they never add to the most that the arena takes. */
  private ByteBuffer oversized(int bytes) {
    for (int freed = 0; freed < bytes && !spare.isEmpty(); freed += CHUNK_BYTES) {
      spare.pop();
    }
    return wrap(new byte[bytes]);
  }

  private Chunk chunk(long number) {
    return Objects.requireNonNull(chunks[place(number)]);
  }

  private int place(long number) {
    return (int) number & (chunks.length - 1);
  }

  private static ByteBuffer wrap(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
  }
}
