package io.belfry.cli.bulk;

import static io.belfry.cli.text.SafeText.quote;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Finds ids that a file has twice, since the cluster would silently keep only the first job. Once
 * there are too many ids for memory, it deals them out to scratch files by a hash, which puts equal
 * ids in the same file, and then searches each file in the same way with another hash.
 */
final class RepeatedIds implements Closeable {
  private static final int FILE_BITS = 5;
  private static final long END = -1;

  private record Pile(FileChannel file, DataOutputStream out) {}

  private final int maxInMemory;
  private final Path scratch;
  private final Findings findings;
  private final long multiplier = ThreadLocalRandom.current().nextLong() | 1;
  private final Map<String, Long> firstLines = new HashMap<>();
  private final List<Pile> piles = new ArrayList<>();

  RepeatedIds(int maxInMemory, Path scratch, Findings findings) {
    this.maxInMemory = maxInMemory;
    this.scratch = scratch;
    this.findings = findings;
  }

  void add(String id, long line) throws IOException {
    if (!piles.isEmpty()) {
      write(id, line);
      return;
    }
    Long firstLine = firstLines.putIfAbsent(id, line);
    if (firstLine != null) {
      findings.problem(line, "id " + quote(id) + " is also on line " + firstLine);
    } else if (firstLines.size() > maxInMemory) {
      spill();
    }
  }

  /** Reports the repeats that {@link #add} could not see yet. */
  void finish() throws IOException {
    for (Pile pile : piles) {
      pile.out().writeLong(END);
      pile.out().flush();
      try (var in =
              new DataInputStream(new BufferedInputStream(ScratchFile.fromStart(pile.file())));
          var ids = new RepeatedIds(maxInMemory, scratch, findings)) {
        for (long line = in.readLong(); line != END; line = in.readLong()) {
          ids.add(in.readUTF(), line);
        }
        ids.finish();
      }
    }
  }

  @Override
  public void close() throws IOException {
    for (Pile pile : piles) {
      pile.file().close();
    }
  }

  private void spill() throws IOException {
    for (int i = 0; i < 1 << FILE_BITS; i++) {
      FileChannel file = ScratchFile.create(scratch);
      var out = new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(file)));
      piles.add(new Pile(file, out));
    }
    for (Map.Entry<String, Long> first : firstLines.entrySet()) {
      write(first.getKey(), first.getValue());
    }
    firstLines.clear();
  }

  private void write(String id, long line) throws IOException {
    long hash = 0;
    for (int i = 0; i < id.length(); i++) {
      hash = (Long.rotateLeft(hash, 29) ^ id.charAt(i)) * multiplier;
    }
    DataOutputStream out = piles.get((int) (hash >>> (Long.SIZE - FILE_BITS))).out();
    out.writeLong(line);
    out.writeUTF(id);
  }
}
