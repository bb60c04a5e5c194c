package io.belfry.node.api;

import static io.belfry.v1.JobState.JOB_STATE_DEAD;
import static io.belfry.v1.JobState.JOB_STATE_READY;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Utf8;
import io.belfry.node.model.JobPage.Cursor;
import io.belfry.node.model.Limits;
import io.belfry.node.model.Receipt;
import java.util.Base64;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Receipts and page tokens: any text gives what was encoded, or is refused. */
class TokensTest {
  private static final String SAFE_IN_URLS_AND_SHELLS = "[A-Za-z][A-Za-z0-9_-]*";
  private static final int ROUNDS = 500;

  static LongStream seeds() {
    return LongStream.range(0, 4);
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void aReceiptReadsBackAndAMangledOneIsMalformed(long seed) {
    Random random = new Random(seed);
    for (int i = 0; i < ROUNDS; i++) {
      Receipt receipt = new Receipt(name(random), name(random), random.nextLong());
      byte[] queue = receipt.queue().getBytes(UTF_8);
      byte[] id = receipt.id().getBytes(UTF_8);
      String text = new String(Receipt.encode(queue, id, receipt.fence()), UTF_8);
      assertThat(text).matches(SAFE_IN_URLS_AND_SHELLS);
      assertThat(Receipt.decode(text)).contains(receipt);
      assertThat(Receipt.decode(mangle(text, random))).as(text).isEmpty();
      assertThat(Receipt.decode(noise(random))).isEmpty();
    }
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void aPageTokenReadsBackOnlyUnchangedAndInItsOwnListing(long seed) {
    Random random = new Random(seed);
    for (int i = 0; i < ROUNDS; i++) {
      String queue = name(random);
      PageTokens tokens = PageTokens.ofJobs(queue, JOB_STATE_READY, "p");
      Cursor cursor = new Cursor(random.nextLong(), random.nextLong(), name(random));
      String text = tokens.encode(cursor);
      assertThat(text).matches(SAFE_IN_URLS_AND_SHELLS);
      assertThat(tokens.decode(text)).isEqualTo(cursor);

      assertRefused(tokens, mangle(text, random));
      assertRefused(tokens, noise(random));
      assertRefused(PageTokens.ofJobs(queue + "x", JOB_STATE_READY, "p"), text);
      assertRefused(PageTokens.ofJobs(queue, JOB_STATE_DEAD, "p"), text);
      assertRefused(PageTokens.ofJobs(queue, JOB_STATE_READY, ""), text);
      assertRefused(PageTokens.OF_QUEUES, text);
    }
  }

  private static void assertRefused(PageTokens tokens, String text) {
    assertThatThrownBy(() -> tokens.decode(text), "%s", text)
        .isInstanceOf(Failure.class)
        .hasMessageStartingWith("page_token");
  }

  /** Often of the greatest length, and with characters of one to four bytes. */
  private static String name(Random random) {
    int[] characters = "a-_ /é订单🔔".codePoints().toArray();
    int bytes = random.nextBoolean() ? Limits.MAX_NAME_BYTES : random.nextInt(1, 40);
    StringBuilder name = new StringBuilder();
    while (Utf8.encodedLength(name) + 4 <= bytes) {
      name.appendCodePoint(characters[random.nextInt(characters.length)]);
    }
    return name + "x".repeat(bytes - Utf8.encodedLength(name));
  }

  /** Spares the last character, whose low bits Base64 may leave unused. */
  private static String mangle(String text, Random random) {
    int at = random.nextInt(text.length() - 1);
    String head = text.substring(0, at);
    return switch (random.nextInt(5)) {
      case 0 -> head;
      case 1 -> head + text.substring(at + 1);
      case 2 -> head + (text.charAt(at) == 'A' ? 'B' : 'A') + text.substring(at + 1);
      case 3 -> head + (char) random.nextInt(0x3000) + text.substring(at);
      default -> text.repeat(random.nextInt(2, 50));
    };
  }

  /** Well-formed Base64 that begins with the right format byte. */
  private static String noise(Random random) {
    byte[] bytes = new byte[random.nextInt(1, 600)];
    random.nextBytes(bytes);
    bytes[0] = 1;
    return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
  }
}
