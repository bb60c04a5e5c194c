package io.belfry.node.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BatchTest {
  private static final HexFormat HEX = HexFormat.of();
  private final Random random = new Random(1);

  @Test
  void rocksDbEndsWithTheLastValueOfEachKeyThatNoRangeCovers(@TempDir Path directory) {
    TreeMap<String, String> expected = new TreeMap<>();
    try (Database database = Database.open(directory, null, 8 << 20)) {
      Rows rows = new Rows(database);
      for (int step = 1; step <= 20_000; step++) {
        byte[] key = key();
        byte[] value = random.nextInt(4) == 0 ? null : new byte[random.nextInt(300)];
        if (value == null) {
          expected.remove(HEX.formatHex(key));
        } else {
          random.nextBytes(value);
          expected.put(HEX.formatHex(key), HEX.formatHex(value));
        }
        rows.set(Table.FINISHED, key, value);
        byte[] asked = key();
        byte[] found = rows.get(Table.FINISHED, asked);
        assertThat(found == null ? null : HEX.formatHex(found))
            .isEqualTo(expected.get(HEX.formatHex(asked)));
        if (step % 5_000 == 0) {
          rows.abandon(Table.FINISHED, new KeyRange(new byte[] {0, 1}, new byte[] {1}));
          expected.subMap("0001", "01").clear();
          rows.write();
        }
      }
      Map<String, String> stored = new TreeMap<>();
      database.scan(
          Table.FINISHED,
          KeyRange.ALL,
          row -> stored.put(HEX.formatHex(row.key()), HEX.formatHex(row.value())) == null);
      assertThat(stored).isNotEmpty().isEqualTo(expected);
    }
  }

  @Test
  void rowsComeOutInKeyOrder() {
    RowBuffer rows = new RowBuffer();
    List<String> keys = new ArrayList<>();
    for (int i = 0; i < 5_000; i++) {
      byte[] key = Keys.id(7, Integer.toHexString(random.nextInt()) + "é" + i);
      keys.add(HEX.formatHex(key));
      rows.add(key, null);
    }
    List<String> shown = new ArrayList<>();
    rows.inKeyOrder(
        (data, start, keyBytes, valueBytes) ->
            shown.add(HEX.formatHex(Arrays.copyOfRange(data, start, start + keyBytes))));
    assertThat(shown).isEqualTo(keys.stream().sorted().toList());
  }

  /** Many are equal, or a prefix of another, or differ only in trailing zeros or far along. */
  private byte[] key() {
    byte[] key = new byte[random.nextBoolean() ? 1 + random.nextInt(7) : 200];
    for (int i = Math.max(0, key.length - 7); i < key.length; i++) {
      key[i] = new byte[] {0, 1, (byte) 0xfe}[random.nextInt(3)];
    }
    return key;
  }
}
