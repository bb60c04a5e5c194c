package io.belfry.cli.bulk;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PushbackInputStream;
import java.io.Reader;
import java.nio.charset.Charset;
import java.nio.charset.CodingErrorAction;
import java.util.HexFormat;

/**
 * Decodes a file, and names the line of any bytes that are not text. It also bounds the length of a
 * row, since a parser would otherwise take all that follows an unclosed quote into memory.
 */
final class FileText extends Reader {
  /** Room for the largest payload and headers with each byte written as a six-character escape. */
  private static final int MAX_ROW_CHARS = 7 << 20;

  /** Stands in for undecodable bytes. Real text has it only as the second half of a pair. */
  private static final char UNDECODABLE = 0xdfff;

  private final Reader decoded;
  private final Charset charset;
  private long line = 1;
  private char previous;
  private long rowLine = 1;
  private long rowChars;

  /** A byte-order mark is dropped, and overrules {@code encoding}. */
  FileText(InputStream bytes, Charset encoding) throws IOException {
    var in = new PushbackInputStream(bytes, 4);
    byte[] head = in.readNBytes(4);
    String magic = HexFormat.of().formatHex(head);
    if (magic.equals("504b0304") || magic.equals("d0cf11e0") || magic.startsWith("1f8b")) {
      throw new BadLineException(
          1, "this is a workbook or a compressed file; save it as CSV, or unpack it");
    }
    int markBytes = 0;
    if (magic.startsWith("efbbbf")) {
      charset = UTF_8;
      markBytes = 3;
    } else if (magic.startsWith("fffe") || magic.startsWith("feff")) {
      charset = magic.startsWith("fffe") ? UTF_16LE : UTF_16BE;
      markBytes = 2;
    } else {
      charset = encoding;
    }
    in.unread(head, markBytes, head.length - markBytes);
    decoded =
        new InputStreamReader(
            in,
            charset
                .newDecoder()
                .onMalformedInput(CodingErrorAction.REPLACE)
                .onUnmappableCharacter(CodingErrorAction.REPLACE)
                .replaceWith(String.valueOf(UNDECODABLE)));
  }

  /** Tells that the parser has reached a new row. */
  void startRow(long atLine) {
    rowLine = atLine;
    rowChars = 0;
  }

  @Override
  public int read(char[] buffer, int offset, int length) throws IOException {
    int count = decoded.read(buffer, offset, length);
    for (int i = offset; i < offset + count; i++) {
      char c = buffer[i];
      if (c == UNDECODABLE && !Character.isHighSurrogate(previous)) {
        throw new BadLineException(
            line,
            "this is not "
                + charset
                + " text; name the file's encoding with --encoding, such as"
                + " GBK or windows-1252");
      }
      if (c == '\r' || (c == '\n' && previous != '\r')) {
        line++;
      }
      previous = c;
    }
    rowChars += Math.max(count, 0);
    if (rowChars > MAX_ROW_CHARS) {
      throw new BadLineException(
          rowLine, "this row is longer than any job can be; is a closing quote missing?");
    }
    return count;
  }

  @Override
  public void close() throws IOException {
    decoded.close();
  }
}
