package io.belfry.node.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Utf8;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.Optional;
import java.util.zip.CRC32C;

/**
 * What a receipt says: which lease, of which job.
 *
 * <p>Its text is unpadded URL-safe Base64 of: a format byte (1), the queue name's length, the queue
 * name, the id, eight bytes of fence, and a CRC-32C of all that. The format byte makes the text
 * begin with a letter, so no command takes it for an option. The checksum tells a mangled receipt
 * from a stale one.
 */
public record Receipt(String queue, String id, long fence) {
  private static final byte FORMAT = 1;
  private static final Base64.Encoder BASE64 = Base64.getUrlEncoder().withoutPadding();
  private static final int HEAD_BYTES = 2;
  private static final int TAIL_BYTES = Long.BYTES + Integer.BYTES;

  /** The longest text that {@link #encode} gives. */
  public static final int MAX_CHARS =
      ((HEAD_BYTES + 2 * Limits.MAX_NAME_BYTES + TAIL_BYTES) * 4 + 2) / 3;

  /** The text that consumers get. It, the queue's name and the id are in UTF-8. */
  public static byte[] encode(byte[] queueBytes, byte[] idBytes, long fence) {
    ByteBuffer out =
        ByteBuffer.allocate(HEAD_BYTES + queueBytes.length + idBytes.length + TAIL_BYTES);
    out.put(FORMAT).put((byte) queueBytes.length).put(queueBytes).put(idBytes).putLong(fence);
    out.putInt(checksum(out.array()));
    return BASE64.encode(out.array());
  }

  /** Reads a receipt's text. Empty if it is malformed. */
  public static Optional<Receipt> decode(String text) {
    if (text.length() > MAX_CHARS) {
      return Optional.empty();
    }
    byte[] bytes;
    try {
      bytes = Base64.getUrlDecoder().decode(text);
    } catch (IllegalArgumentException notBase64) {
      return Optional.empty();
    }
    if (bytes.length < HEAD_BYTES + TAIL_BYTES || bytes[0] != FORMAT) {
      return Optional.empty();
    }
    int queueBytes = Byte.toUnsignedInt(bytes[1]);
    int idBytes = bytes.length - HEAD_BYTES - queueBytes - TAIL_BYTES;
    ByteBuffer in = ByteBuffer.wrap(bytes);
    if (in.getInt(bytes.length - Integer.BYTES) != checksum(bytes)
        || !isName(bytes, HEAD_BYTES, queueBytes)
        || !isName(bytes, HEAD_BYTES + queueBytes, idBytes)) {
      return Optional.empty();
    }
    return Optional.of(
        new Receipt(
            new String(bytes, HEAD_BYTES, queueBytes, UTF_8),
            new String(bytes, HEAD_BYTES + queueBytes, idBytes, UTF_8),
            in.getLong(bytes.length - TAIL_BYTES)));
  }

  private static boolean isName(byte[] bytes, int offset, int length) {
    return length >= 1
        && length <= Limits.MAX_NAME_BYTES
        && offset + length <= bytes.length
        && Utf8.isWellFormed(bytes, offset, length);
  }

  private static int checksum(byte[] receipt) {
    CRC32C crc = new CRC32C();
    crc.update(receipt, 0, receipt.length - Integer.BYTES);
    return (int) crc.getValue();
  }
}
