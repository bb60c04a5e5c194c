package io.belfry.jepsen.cluster;

import io.belfry.node.clock.TimeSource;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/**
 * A node's clock, which is the machine's plus an offset. The harness and the node both map the file
 * that holds the offset, so a step takes effect at once and outlasts restarts.
 */
public final class SteppedClock implements TimeSource {
  private static final VarHandle LONGS =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());
  private static final int OFFSET_AT = 0;
  private static final int LAST_READ_AT = Long.BYTES;

  private final ByteBuffer shared;

  SteppedClock(Path file) throws IOException {
    try (FileChannel channel =
        FileChannel.open(
            file, StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
      shared = channel.map(FileChannel.MapMode.READ_WRITE, 0, 2 * Long.BYTES);
    }
  }

  public void step(long byMs) {
    LONGS.setVolatile(shared, OFFSET_AT, offsetMs() + byMs);
  }

  /** Whether the node has read the time since the last step. */
  public boolean wasRead() {
    return (long) LONGS.getVolatile(shared, LAST_READ_AT) == offsetMs();
  }

  @Override
  public long wallNanos() {
    long offsetMs = offsetMs();
    LONGS.setVolatile(shared, LAST_READ_AT, offsetMs);
    return SYSTEM.wallNanos() + offsetMs * 1_000_000;
  }

  @Override
  public long monotonicNanos() {
    return SYSTEM.monotonicNanos();
  }

  private long offsetMs() {
    return (long) LONGS.getVolatile(shared, OFFSET_AT);
  }
}
