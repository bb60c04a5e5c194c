package io.belfry.cli.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.CharsetDecoder;
import java.util.HexFormat;
import java.util.Optional;

/** Makes users' text fit to show: whatever could steer a terminal becomes a visible escape. */
public final class SafeText {
  private static final HexFormat HEX = HexFormat.of();
  private static final int MAX_QUOTED = 60;

  private SafeText() {}

  /** Escapes every control character, so the result is one line. */
  public static String line(String text) {
    return escape(text, /* keepLayout= */ false);
  }

  /** As {@link #line}, but keeps line feeds and tabs. */
  public static String block(String text) {
    return escape(text, /* keepLayout= */ true);
  }

  /** As {@link #block(String)}, with an escape for each byte that is not UTF-8. */
  public static String block(byte[] bytes) {
    CharsetDecoder decoder = UTF_8.newDecoder();
    ByteBuffer in = ByteBuffer.wrap(bytes);
    CharBuffer out = CharBuffer.allocate(4 * bytes.length);
    while (decoder.decode(in, out, true).isError()) {
      out.put("\\x").put(HEX.toHexDigits(in.get()));
    }
    return block(out.flip().toString());
  }

  /** Returns the start of a text in quotes, for an error message. */
  public static String quote(String text) {
    return '"' + line(shorten(text, MAX_QUOTED)) + '"';
  }

  /** Cuts a text after so many characters, and marks the cut. */
  public static String shorten(String text, int characters) {
    return text.codePointCount(0, text.length()) <= characters
        ? text
        : text.substring(0, text.offsetByCodePoints(0, characters)) + "...";
  }

  /** Returns the bytes as text, if they are UTF-8. */
  public static Optional<String> decode(byte[] bytes) {
    try {
      return Optional.of(UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString());
    } catch (CharacterCodingException e) {
      return Optional.empty();
    }
  }

  /** Control characters, and those that break a line or change the direction of what follows. */
  static boolean isUnsafe(char c) {
    return Character.isISOControl(c)
        || (c >= 0x2028 && c <= 0x202e)
        || (c >= 0x2066 && c <= 0x2069);
  }

  static String unicodeEscape(char c) {
    return "\\u" + HEX.toHexDigits(c);
  }

  private static String escape(String text, boolean keepLayout) {
    StringBuilder safe = new StringBuilder(text.length());
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (!isUnsafe(c) || (keepLayout && (c == '\n' || c == '\t'))) {
        safe.append(c);
      } else {
        safe.append(
            switch (c) {
              case '\n' -> "\\n";
              case '\r' -> "\\r";
              case '\t' -> "\\t";
              default -> c < 0x80 ? "\\x" + HEX.toHexDigits((byte) c) : unicodeEscape(c);
            });
      }
    }
    return safe.toString();
  }
}
