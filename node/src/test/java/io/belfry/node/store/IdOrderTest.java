package io.belfry.node.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Policy;
import java.nio.file.Path;
import java.util.Random;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class IdOrderTest {
  @Test
  void scansByIdAreRightWhetherTheyComeSeldomOrOften(@TempDir Path directory) {
    Random random = new Random(1);
    TreeSet<String> ids = new TreeSet<>();
    try (Store store = Store.open(directory, null, 1 << 20, 8 << 20)) {
      StoredQueue queue = store.queues().create("q", Policy.getDefaultInstance());
      for (int step = 0; step < 6_000; step++) {
        String id = Integer.toString(random.nextInt(400));
        JobRecord job = store.jobs().find(queue, id);
        if (job == null) {
          store.jobs().put(queue, null, JobRecord.newBuilder().setId(id).build(), null, null);
          ids.add(id);
        } else {
          store.jobs().remove(queue, job);
          ids.remove(id);
        }
        if (step % 2_000 < 1_000 || step % 500 == 0) {
          String prefix = Integer.toString(random.nextInt(40));
          assertThat(store.scans().inIdOrder(queue, prefix, "", 5).stream().map(JobRecord::getId))
              .isEqualTo(ids.stream().filter(it -> it.startsWith(prefix)).limit(5).toList());
        }
      }
    }
  }
}
