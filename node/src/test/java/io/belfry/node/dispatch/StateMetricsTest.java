package io.belfry.node.dispatch;

import static io.belfry.node.dispatch.Commands.cancel;
import static io.belfry.node.dispatch.Commands.job;
import static io.belfry.node.dispatch.Commands.on;
import static io.belfry.node.dispatch.Commands.schedule;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.codahale.metrics.MetricRegistry;
import io.belfry.node.clock.TimeSource;
import io.belfry.node.model.Ack;
import io.belfry.node.model.Claim;
import io.belfry.node.model.Command;
import io.belfry.node.model.Entry;
import io.belfry.node.model.Gather;
import io.belfry.node.model.Lease;
import io.belfry.node.model.Nack;
import io.belfry.node.model.Reply;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StateMetricsTest {
  private final MetricRegistry metrics = new MetricRegistry();
  @TempDir Path directory;
  private Dispatch dispatch;

  @BeforeEach
  void open() {
    Dispatch.Budget budget = new Dispatch.Budget(1 << 20, 8 << 20, 1_000);
    dispatch =
        Dispatch.open(directory.resolve("state"), budget, TimeSource.SYSTEM, metrics, error -> {});
  }

  @AfterEach
  void close() {
    dispatch.close();
  }

  @Test
  void onlyWhatChangesAJobIsCounted() {
    for (String id : List.of("acked", "dead", "cancelled", "cancelled")) {
      apply(schedule("q", job(id, 0)));
    }
    apply(schedule("q", job("cancelled", 0).setReplace(true)));
    for (String part : List.of("first", "second")) {
      Gather.Builder gather = Gather.newBuilder().setId("g").setExpectedParts(3).setTimeoutMs(99);
      apply(on("q").setGather(gather.setPart(part)).build());
    }
    Claim acked = lease("acked");
    Claim dead = lease("dead");
    for (int time = 0; time < 2; time++) {
      apply(on("q").setAck(Ack.newBuilder().addClaims(acked)).build());
      apply(on("q").setNack(Nack.newBuilder().addClaims(dead).setDead(true)).build());
      apply(cancel("q", "cancelled"));
    }

    assertThat(List.of("scheduled", "acked", "died", "cancelled"))
        .map(name -> metrics.getCounters().get("jobs." + name).getCount())
        .containsExactly(5L, 1L, 1L, 1L);
  }

  @Test
  void gaugesFollowTheStoreAndOutliveIt() {
    apply(schedule("q", job("a", 0)));
    await().until(() -> gauge("store.write-cache-bytes") > 0);
    assertThat(gauge("rocksdb.table-bytes")).isZero();
    Path snapshot = directory.resolve("snapshot");
    dispatch.saveSnapshot(snapshot).join();

    AtomicBoolean done = new AtomicBoolean();
    CompletableFuture<Void> reader =
        CompletableFuture.runAsync(
            () -> {
              while (!done.get()) {
                metrics.getGauges().keySet().forEach(this::gauge);
              }
            });
    for (int swap = 0; swap < 5; swap++) {
      dispatch.loadSnapshot(snapshot);
    }
    assertThat(List.of("table-bytes", "memtable-bytes", "block-cache-bytes"))
        .allMatch(name -> gauge("rocksdb." + name) > 0);
    assertThat(List.of("pending-compaction-bytes", "write-stopped"))
        .allMatch(name -> gauge("rocksdb." + name) == 0);
    dispatch.close();
    done.set(true);
    reader.join();
    assertThat(gauge("rocksdb.table-bytes")).isZero();
  }

  private long gauge(String name) {
    return ((Number) metrics.getGauges().get(name).getValue()).longValue();
  }

  /** The engine passes over every version but the job's own. */
  private Claim lease(String id) {
    Lease.Builder lease = Lease.newBuilder();
    for (int version = 1; version < 30; version++) {
      lease.addCandidatesBuilder().setId(id).setVersion(version);
    }
    long fence = apply(on("q").setLease(lease).build()).getLeased().getFirstFence();
    return Claim.newBuilder().setId(id).setFence(fence).build();
  }

  private Reply apply(Command command) {
    Entry entry = Entry.newBuilder().setTimeNanos(1_000_000).addCommands(command).build();
    return dispatch.apply(entry, true).get(0);
  }
}
