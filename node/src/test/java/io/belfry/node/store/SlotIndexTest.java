package io.belfry.node.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Lane;
import io.belfry.node.model.TimeKey;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SlotIndexTest {
  private record Held(long slot, JobRecord job) {}

  private final Slots slots = new Slots(new Arena());
  private final SlotIndex index = new SlotIndex();
  private final Map<String, Held> model = new HashMap<>();
  private long sequence;

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void agreesWithAMapAsItGrowsTurnsOverAndEmpties(long seed) {
    Random random = new Random(seed);
    for (int percentPut : new int[] {90, 50, 2, 70, 0}) {
      int number = 0;
      for (int step = 0; step < 10_000; step++) {
        // Runs of neighbours, as leases and acks come, between leaps.
        number = random.nextInt(8) == 0 ? random.nextInt(1_500) : (number + 1) % 1_500;
        String id = "job-" + number;
        if (random.nextInt(100) < percentPut) {
          put(id, Lane.forNumber(random.nextInt(3)), random.nextInt(100) - 50);
        } else {
          remove(id);
        }
        if (step % 500 == 0) {
          checkSearch(random);
        }
      }
      assertThat(index.size()).isEqualTo(model.size());
      assertThat(index.capacity()).isLessThanOrEqualTo(8 * (model.size() + 1));
      assertThat(index.all()).containsExactlyInAnyOrder(slotsOf(List.copyOf(model.values())));
    }
  }

  @Test
  void tellsApartIdsWithTheSameHash() {
    Map<Integer, String> byHash = new HashMap<>();
    String first = null;
    String second = null;
    for (int number = 0; first == null; number++) {
      second = "job-" + number;
      first = byHash.put(new HashedId(second).hash, second);
    }
    put("before", Lane.LANE_WAITING, 0);
    put(first, Lane.LANE_WAITING, 0);

    assertThat(find("before")).isEqualTo(model.get("before").slot());
    assertThat(find(second)).isEqualTo(Arena.NONE);
    put(second, Lane.LANE_WAITING, 0);
    remove(first);
    assertThat(find(first)).isEqualTo(Arena.NONE);
    assertThat(find(second)).isEqualTo(model.get(second).slot());
  }

  @Test
  void anIdThatComesAndGoesKeepsToOneCell() {
    // The list then has room for 2,048, so it is not packed in what follows.
    for (int number = 0; number < 1_100; number++) {
      put("job-" + number, Lane.LANE_WAITING, 0);
    }
    int cell = index.locate(slots, new HashedId("again"));

    for (int turn = 0; turn < 500; turn++) {
      put("again", Lane.LANE_WAITING, 0);
      remove("again");
    }

    assertThat(index.locate(slots, new HashedId("again"))).isEqualTo(cell);
  }

  @Test
  void aFinishedJobKeepsItsSlotAndIsInNoLane() {
    put("a", Lane.LANE_WAITING, 0);

    index.update(index.locate(slots, new HashedId("a")), null);

    assertThat(find("a")).isEqualTo(model.get("a").slot());
    assertThat(index.first(Lane.LANE_WAITING, TimeKey.FIRST, TimeKey.LAST, 10)).isEmpty();
  }

  private void checkSearch(Random random) {
    Lane lane = Lane.forNumber(random.nextInt(3));
    TimeKey from = new TimeKey(random.nextInt(60) - 60, random.nextLong(sequence + 1));
    TimeKey until = new TimeKey(random.nextInt(60), random.nextLong(sequence + 1));
    int limit = 1 + random.nextInt(150);
    List<Held> expected = new ArrayList<>(model.values());
    expected.removeIf(
        held ->
            held.job().getLane() != lane
                || TimeKey.of(held.job()).isBefore(from)
                || !TimeKey.of(held.job()).isBefore(until));
    expected.sort(Comparator.comparing(held -> TimeKey.of(held.job())));

    assertThat(index.first(lane, from, until, limit))
        .containsExactlyInAnyOrder(slotsOf(expected.subList(0, Math.min(limit, expected.size()))));
  }

  private void put(String id, Lane lane, long timeMs) {
    JobRecord job =
        JobRecord.newBuilder()
            .setLane(lane)
            .setDueTimeMs(timeMs)
            .setLeaseEndTimeMs(timeMs)
            .setSequence(++sequence)
            .build();
    HashedId hashed = new HashedId(id);
    int at = locateAsModelled(id, hashed);
    long slot = index.slotAt(at);
    if (slot == Arena.NONE) {
      slot = slots.add(1, hashed.bytes, 0, null);
      index.add(at, hashed, slot, job);
    } else {
      index.update(at, job);
    }
    model.put(id, new Held(slot, job));
    locateAsModelled(id, hashed);
  }

  private void remove(String id) {
    HashedId hashed = new HashedId(id);
    int at = locateAsModelled(id, hashed);
    if (model.remove(id) != null) {
      index.remove(at);
    }
    assertThat(index.locate(slots, hashed)).isNegative();
  }

  private int locateAsModelled(String id, HashedId hashed) {
    int at = index.locate(slots, hashed);
    assertThat(index.slotAt(at))
        .as(id)
        .isEqualTo(model.containsKey(id) ? model.get(id).slot() : Arena.NONE);
    return at;
  }

  private long find(String id) {
    return index.slotAt(index.locate(slots, new HashedId(id)));
  }

  private static long[] slotsOf(List<Held> jobs) {
    return jobs.stream().mapToLong(Held::slot).toArray();
  }
}
