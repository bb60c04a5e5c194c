package io.belfry.node.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.belfry.node.model.Counters;
import io.belfry.node.model.Remembered;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RequestTableTest {
  private static final Remembered ANSWER = Remembered.newBuilder().setFingerprint(7).build();
  private static final int IDS = 1_000;

  private final Counters.Builder counters = Counters.newBuilder();
  private Database database;
  private Rows rows;

  @BeforeEach
  void open(@TempDir Path directory) {
    database = Database.open(directory, null, 8 << 20);
    rows = new Rows(database);
  }

  @AfterEach
  void close() {
    database.close();
  }

  @Test
  void idsFromBeforeAStartAreFoundUntilTheirGenerationGoes() {
    RequestTable requests = start();
    put(requests, "previous");
    requests.startGeneration();
    put(requests, "current");

    requests = start();
    put(requests, "later");

    assertThat(found(requests, "previous")).isEqualTo(IDS);
    assertThat(found(requests, "current")).isEqualTo(IDS);
    requests.startGeneration();
    put(requests, "next");
    assertThat(found(requests, "previous")).isZero();
    assertThat(found(requests, "current")).isEqualTo(IDS);
    assertThat(found(requests, "later")).isEqualTo(IDS);
    requests.startGeneration();
    assertThat(found(requests, "later")).isZero();
    assertThat(found(requests, "next")).isEqualTo(IDS);
  }

  @Test
  void aStartRightAfterATurnFindsThePreviousGeneration() {
    RequestTable requests = start();
    put(requests, "previous");
    requests.startGeneration();

    assertThat(found(start(), "previous")).isEqualTo(IDS);
  }

  @Test
  void newIdsAreSeldomLookedUpInEitherGeneration() {
    RequestTable requests = start();
    put(requests, "previous");
    requests.startGeneration();
    put(requests, "current");
    // Rows that the filters were not told of are found only by a look-up that they failed to spare.
    for (int i = 0; i < IDS; i++) {
      rows.set(Table.REQUESTS, Keys.request(i % 2, 1, "q", "hidden" + i), ANSWER.toByteArray());
    }

    assertThat(found(requests, "hidden")).isLessThan(IDS / 20);
    assertThat(found(start(), "hidden")).isEqualTo(IDS);
  }

  private RequestTable start() {
    rows.write();
    return new RequestTable(rows, counters, 2 * IDS);
  }

  private static void put(RequestTable requests, String prefix) {
    IntStream.range(0, IDS).forEach(i -> requests.put(1, "q", prefix + i, ANSWER));
  }

  private static long found(RequestTable requests, String prefix) {
    return IntStream.range(0, IDS)
        .filter(i -> ANSWER.equals(requests.find(1, "q", prefix + i)))
        .count();
  }
}
