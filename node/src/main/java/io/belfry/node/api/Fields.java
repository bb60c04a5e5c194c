package io.belfry.node.api;

import com.google.common.base.Utf8;
import io.belfry.node.model.Limits;

/** Checks of text, sizes and counts. Each throws a {@link Failure} that names the field. */
final class Fields {
  private static final int MAX_REQUEST_ID_BYTES = 64;

  private Fields() {}

  /** A queue name, an id, a prefix of one, or the name of a part. */
  static String name(String field, String value) {
    if (isPlainName(value)) {
      return value;
    }
    if (value.isEmpty()) {
      throw Failure.invalid(field + " is empty; it takes 1 to " + Limits.MAX_NAME_BYTES + " bytes");
    }
    text(field, value, Limits.MAX_NAME_BYTES);
    for (int i = 0; i < value.length(); i++) {
      char c = value.charAt(i);
      if (Character.isISOControl(c)) {
        throw Failure.invalid(
            "%s holds the control character U+%04X; none is allowed".formatted(field, (int) c));
      }
    }
    return value;
  }

  /** Whether it is a name in printable ASCII, as nearly all are. That takes only one pass. */
  static boolean isPlainName(String value) {
    for (int i = 0; i < value.length(); i++) {
      char c = value.charAt(i);
      if (c < ' ' || c > '~') {
        return false;
      }
    }
    return !value.isEmpty() && value.length() <= Limits.MAX_NAME_BYTES;
  }

  static String requestId(String value) {
    return text("request_id", value, MAX_REQUEST_ID_BYTES);
  }

  static String text(String field, String value, int maxBytes) {
    size(field, utf8Bytes(field, value), maxBytes);
    return value;
  }

  static int utf8Bytes(String field, String value) {
    try {
      return Utf8.encodedLength(value);
    } catch (IllegalArgumentException unpairedSurrogate) {
      throw Failure.invalid(field + " is not valid Unicode");
    }
  }

  static void size(String field, long bytes, int maxBytes) {
    if (bytes > maxBytes) {
      throw Failure.invalid(field + " is " + bytes + " bytes; the limit is " + maxBytes);
    }
  }

  /** The length of a list of jobs, ids or receipts. */
  static void entries(String field, int count) {
    if (count > Limits.MAX_BATCH) {
      throw Failure.invalid(field + " has " + count + " entries; the limit is " + Limits.MAX_BATCH);
    }
  }

  /** A uint32 that says how many results are wanted. */
  static int count(String field, int value, int whenUnset) {
    if (Integer.compareUnsigned(value, Limits.MAX_BATCH) > 0) {
      throw Failure.invalid(
          field + " is " + Integer.toUnsignedString(value) + "; the limit is " + Limits.MAX_BATCH);
    }
    return value == 0 ? whenUnset : value;
  }

  static Failure otherQueue(String field, String found, String expected) {
    return Failure.invalid(
        "%s is of queue \"%s\", but the first is of \"%s\"; a call touches one queue"
            .formatted(field, found, expected));
  }
}
