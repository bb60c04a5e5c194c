package io.belfry.node.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.belfry.node.model.JobPage.Cursor;
import io.belfry.node.model.Limits;
import io.belfry.v1.JobState;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.zip.CRC32C;

/**
 * The page tokens of one listing.
 *
 * <p>A token is unpadded URL-safe Base64 of a format byte, a cursor, and a CRC-32C. The checksum
 * also covers what is being listed, so a token from another listing is refused like a mangled one,
 * where it would otherwise skip results in silence.
 */
final class PageTokens {
  static final PageTokens OF_QUEUES = new PageTokens("");

  private static final byte FORMAT = 1;
  private static final int HEAD_BYTES = 1 + 2 * Long.BYTES;
  private static final int FIXED_BYTES = HEAD_BYTES + Integer.BYTES;
  private static final int MAX_CHARS = ((FIXED_BYTES + Limits.MAX_NAME_BYTES) * 4 + 2) / 3;

  private final byte[] listing;

  private PageTokens(String listing) {
    this.listing = listing.getBytes(UTF_8);
  }

  static PageTokens ofJobs(String queue, JobState state, String idPrefix) {
    return new PageTokens(queue + '\n' + state.getNumber() + '\n' + idPrefix + '\n');
  }

  String encode(Cursor cursor) {
    byte[] id = cursor.id().getBytes(UTF_8);
    ByteBuffer out = ByteBuffer.allocate(FIXED_BYTES + id.length);
    out.put(FORMAT).putLong(cursor.timeMs()).putLong(cursor.sequence()).put(id);
    out.putInt(checksum(out.array()));
    return Base64.getUrlEncoder().withoutPadding().encodeToString(out.array());
  }

  Cursor decode(String token) {
    if (token.length() > MAX_CHARS) {
      throw malformed();
    }
    byte[] bytes;
    try {
      bytes = Base64.getUrlDecoder().decode(token);
    } catch (IllegalArgumentException notBase64) {
      throw malformed();
    }
    ByteBuffer in = ByteBuffer.wrap(bytes);
    if (bytes.length < FIXED_BYTES
        || in.get() != FORMAT
        || in.getInt(bytes.length - Integer.BYTES) != checksum(bytes)) {
      throw malformed();
    }
    long timeMs = in.getLong();
    long sequence = in.getLong();
    return new Cursor(
        timeMs, sequence, new String(bytes, HEAD_BYTES, bytes.length - FIXED_BYTES, UTF_8));
  }

  private int checksum(byte[] token) {
    CRC32C crc = new CRC32C();
    crc.update(listing);
    crc.update(token, 0, token.length - Integer.BYTES);
    return (int) crc.getValue();
  }

  private static Failure malformed() {
    return Failure.invalid(
        "page_token is malformed or from another listing; pass next_page_token as it was given,"
            + " with the same queue, state and id_prefix");
  }
}
