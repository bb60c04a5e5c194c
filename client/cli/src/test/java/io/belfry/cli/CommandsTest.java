package io.belfry.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.belfry.client.Delivery;
import io.belfry.client.JobState;
import io.belfry.client.Repeat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CommandsTest extends WithNode {
  @Test
  void scheduleSaysWhetherItStoredAnything() {
    assertThat(belfry("schedule 订单 first --id a --in 30m --header k=v=w").ok().out())
        .startsWith("Scheduled a in 订单")
        .contains("(in 30m)");
    assertThat(belfry("schedule 订单 second --id a").ok().out()).startsWith("Nothing was stored");
    assertThat(job("订单", "a").payload()).isEqualTo("first");
    assertThat(job("订单", "a").headers()).isEqualTo(Map.of("k", "v=w"));

    JsonNode replaced =
        belfry(
                "schedule 订单 third --id a --replace --json --zone Asia/Shanghai --at",
                "2077-03-01 09:00")
            .ok()
            .json();
    assertThat(replaced.get("outcome").asText()).isEqualTo("replaced");
    assertThat(job("订单", "a").dueTime()).isEqualTo("2077-03-01T01:00:00Z");

    belfry("cancel 订单 a").ok();
    assertThat(belfry("schedule 订单 x --id a --once").ok().out()).contains("is cancelled");
  }

  @Test
  void aPayloadComesFromAnArgumentAFileOrStandardInput(@TempDir Path directory) throws IOException {
    byte[] binary = {0, -1, '\n'};
    Path file = Files.write(directory.resolve("payload"), binary);
    belfry("schedule sources --id argument", "@" + file).ok();
    belfry("schedule sources --id file --file", file.toString()).ok();
    belfry("schedule sources --id input -").withInput(binary).ok();
    assertThat(job("sources", "argument").payload()).isEqualTo("@" + file);
    assertThat(job("sources", "file").payloadBytes()).isEqualTo(binary);
    assertThat(belfry("get sources input --json").ok().json().get("payload_base64").asText())
        .isEqualTo("AP8K");
    belfry("schedule sources -").withInput(new byte[1 << 20]).ok();
    belfry("schedule sources -").withInput(new byte[(1 << 20) + 1]).exits(2);
  }

  @Test
  void everyRepeatFieldReachesTheJob() {
    belfry("schedule repeats x --id c --cron @daily --zone Asia/Shanghai --until 2077-01-01").ok();
    belfry("schedule repeats x --id r --every 90s --limit 3 --catch-up").ok();
    belfry("schedule repeats x --id d --fixed-delay 1h").ok();
    assertThat(job("repeats", "c").repeat())
        .contains(
            Repeat.cron("@daily", ZoneId.of("Asia/Shanghai"))
                .withEndTime(Instant.parse("2076-12-31T16:00:00Z")));
    assertThat(job("repeats", "d").repeat()).contains(Repeat.fixedDelay(Duration.ofHours(1)));
    assertThat(belfry("get repeats r").ok().out()).contains("every 1m30s, 3 times, catching up");
  }

  @Test
  void jobsAreListedMovedAndShown() {
    queue("listed").schedule("a/1", "one\033[2J\ntwo", Duration.ofDays(1));
    queue("listed").schedule("a/2", "", Duration.ofDays(1));
    queue("listed").schedule("b/1", "", Duration.ofDays(2));
    belfry("reschedule listed a/1 --at 2077-07-01T12:00").ok();
    belfry("reschedule listed nobody --in 1s").exits(3);

    assertThat(belfry("jobs listed --prefix a/ --limit 1").ok().out().lines())
        .containsExactly(
            "ID   STATE      DUE                        ATTEMPTS  REPEAT",
            "a/1  scheduled  2077-07-01T12:00:00+02:00  0");
    assertThat(belfry("jobs listed --state scheduled --json").ok().json().findValuesAsText("id"))
        .containsExactly("a/2", "b/1", "a/1");
    assertThat(belfry("jobs listed --state dead --json").ok().out()).isEqualTo("[]\n");
    assertThat(belfry("get listed a/1").ok().out())
        .contains("payload   one\\x1b[2J\n          two");
    belfry("get listed nobody").exits(3);
    belfry("jobs mistyped").exits(3);
  }

  @Test
  void cancelTellsEachOutcome() throws InterruptedException {
    queue("cancels").schedule("done", "", Duration.ZERO);
    queue("cancels").take().ack();
    queue("cancels").schedule("out", "", Duration.ZERO);
    queue("cancels").take();
    List.of("p/1", "p/2", "p2")
        .forEach(id -> queue("cancels").schedule(id, "", Duration.ofDays(1)));

    assertThat(belfry("cancel cancels --prefix p/ --json").ok().json().findValuesAsText("id"))
        .containsExactly("p/1", "p/2");
    assertThat(belfry("cancel cancels p2 out --json").ok().json().findValuesAsText("outcome"))
        .containsExactly("cancelled", "cancelled_after_delivery");
    assertThat(belfry("cancel cancels done").exits(1).out()).contains("too late");
    assertThat(belfry("cancel cancels nobody").exits(3).out()).contains("not found");
  }

  @Test
  void deadJobsAreListedRetriedAndDropped() throws InterruptedException {
    for (String id : List.of("a", "b", "c", "d")) {
      queue("deaths").schedule(id, "", Duration.ZERO);
      Delivery<String> job = queue("deaths").take();
      job.giveUp("no card\n\033[2J");
    }
    assertThat(belfry("dead list deaths").ok().out())
        .contains("no card\\n\\x1b[2J")
        .hasLineCount(5);
    belfry("dead retry deaths a").ok();
    assertThat(belfry("dead drop deaths a b").exits(3).err()).contains("no dead job a");
    assertThat(job("deaths", "a").state()).isEqualTo(JobState.READY);
    assertThat(job("deaths", "b").state()).isEqualTo(JobState.CANCELLED);
    assertThat(belfry("dead retry deaths --all").ok().out()).contains("Retried 2 dead jobs");
    queue("deaths").take().giveUp("again");
    assertThat(belfry("dead drop deaths --all --json").ok().json().get("count").asInt()).isOne();
  }

  @Test
  void aDropThatStopsPartwayDoesNotClaimThatNothingChanged() throws InterruptedException {
    queue("partway").schedule("a", "", Duration.ZERO);
    queue("partway").take().giveUp("no");
    belfry("dead drop partway", "", "a").exits(2);
    assertThat(job("partway", "a").state()).isEqualTo(JobState.DEAD);

    assertThat(belfry("dead drop partway a", "").exits(1).err()).contains("Dropped 1 dead job");
    assertThat(job("partway", "a").state()).isEqualTo(JobState.CANCELLED);
  }

  @Test
  void aQueueIsUpdatedPausedAndDeleted() {
    belfry("queue pause tuned").exits(3);
    JsonNode settings =
        belfry(
                "queue update tuned --json --lease 5s --max-attempts 3 --min-backoff 2s"
                    + " --max-backoff 1m --retention 1d --max-rate 0.5 --max-leased 7 --paused")
            .ok()
            .json()
            .get("settings");
    assertThat(settings)
        .hasToString(
            "{\"paused\":true,\"lease_ms\":5000,\"max_attempts\":3,\"min_backoff_ms\":2000,"
                + "\"max_backoff_ms\":60000,\"retention_ms\":86400000,\"max_rate\":0.5,"
                + "\"max_leased\":7}");
    belfry("queue update tuned --lease 1ms").exits(2);
    belfry("queue resume tuned").ok();
    assertThat(belfry("queue show tuned").ok().out()).containsPattern("paused +no\nlease +5s");
    belfry("queue pause tuned").ok();
    queue("tuned").schedule("", Duration.ofDays(1));
    assertThat(belfry("queues").ok().out()).containsPattern("tuned +1 +0 +0 +0 +0s +yes");

    assertThat(belfry("queue delete tuned").exits(1).err()).contains("--force");
    assertThat(belfry("queue delete tuned --force").ok().out()).contains("1 unfinished job");
    belfry("queue show tuned").exits(3);
  }

  @Test
  void gatheredPartsReachTheConsumer() {
    String options = " --parts 2 --within 1h";
    assertThat(belfry("gather trips t flight 420" + options).ok().out()).contains("1 so far");
    assertThat(belfry("gather trips t flight 999" + options).ok().out()).contains("already has");
    assertThat(belfry("gather trips t hotel 80" + options).ok().out()).contains("due now");
    belfry("gather trips t car 30" + options).exits(1);
    assertThat(belfry("consume trips --count 1").ok().json().get("parts"))
        .hasToString("{\"flight\":{\"payload\":\"420\"},\"hotel\":{\"payload\":\"80\"}}");
  }
}
