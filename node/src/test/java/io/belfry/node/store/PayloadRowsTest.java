package io.belfry.node.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PayloadRowsTest {
  private static final long QUEUE = 7;
  private static final int SERIALS = 3_000;

  @Test
  void eachSerialGetsItsOwnRowInRunsAndOutOfThem(@TempDir Path directory) {
    Random random = new Random(1);
    Map<Long, String> stored = new HashMap<>();
    try (Database database = Database.open(directory, null, 8 << 20)) {
      Batch batch = new Batch();
      for (long serial = 0; serial < SERIALS; serial++) {
        batch.set(Table.BODIES, Keys.body(QUEUE, serial, Keys.NOTES_SLOT), new byte[] {'n'});
        batch.set(Table.BODIES, Keys.body(QUEUE + 1, serial, Keys.PAYLOAD_SLOT), new byte[] {'o'});
        if (random.nextInt(100) > 0) {
          stored.put(serial, "payload " + serial);
          byte[] key = Keys.body(QUEUE, serial, Keys.PAYLOAD_SLOT);
          batch.set(Table.BODIES, key, stored.get(serial).getBytes(UTF_8));
        }
      }
      database.write(batch);

      for (int round = 0; round < 200; round++) {
        List<Long> serials = new ArrayList<>();
        for (int runs = random.nextInt(5); runs > 0; runs--) {
          long first = random.nextInt(SERIALS);
          int gap = random.nextInt(8);
          for (int i = 0, length = random.nextInt(40); i < length; i++) {
            serials.add(first + (long) i * gap);
          }
        }
        if (round % 10 == 0) {
          Collections.shuffle(serials, random);
        }

        long[] wanted = serials.stream().mapToLong(Long::longValue).toArray();
        assertThat(PayloadRows.read(database, QUEUE, wanted))
            .map(row -> row == null ? null : new String(row, UTF_8))
            .isEqualTo(serials.stream().map(stored::get).toList());
      }
    }
  }
}
