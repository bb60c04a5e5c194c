package io.belfry.cli.bulk;

import static io.belfry.cli.text.SafeText.quote;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import io.belfry.cli.text.SafeText;
import java.io.IOException;
import java.io.Reader;
import java.io.StringWriter;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The objects of a JSON Lines file. They may also span lines, or stand in an array. */
final class JsonRows implements Rows {
  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .enable(JsonReadFeature.ALLOW_YAML_COMMENTS, JsonReadFeature.ALLOW_JAVA_COMMENTS)
          .build();

  private final FileText text;
  private final JsonParser parser;
  private final Findings findings;

  JsonRows(FileText text, Reader reader, Findings findings) throws IOException {
    this.text = text;
    this.parser = FACTORY.createParser(reader);
    this.findings = findings;
  }

  @Override
  public @Nullable Row next() throws IOException {
    long line = 0;
    try {
      JsonToken token = parser.nextToken();
      while (token == JsonToken.START_ARRAY || token == JsonToken.END_ARRAY) {
        token = parser.nextToken();
      }
      if (token == null) {
        return null;
      }
      line = parser.currentTokenLocation().getLineNr();
      text.startRow(line);
      return token == JsonToken.START_OBJECT
          ? readObject(line)
          : new Row(line, Map.of(), quote(parser.getText()) + " is not a JSON object");
    } catch (JsonProcessingException e) {
      // Jackson's messages go on to name its own settings and sources.
      String cause =
          e.getOriginalMessage().split(" \\(start marker|: enable|, from `| \\(for ", 2)[0];
      throw new BadLineException(
          line > 0 ? line : parser.currentLocation().getLineNr(),
          "this is not valid JSON: " + SafeText.line(SafeText.shorten(cause, 200)));
    }
  }

  /** Reads the headers of a job: an object whose values are strings, numbers or booleans. */
  static Map<String, String> parseHeaders(String json) {
    Map<String, String> headers = new LinkedHashMap<>();
    try (JsonParser parser = FACTORY.createParser(json)) {
      boolean valid = parser.nextToken() == JsonToken.START_OBJECT;
      while (valid && parser.nextToken() == JsonToken.FIELD_NAME) {
        JsonToken value = parser.nextToken();
        valid =
            value.isScalarValue()
                && value != JsonToken.VALUE_NULL
                && headers.put(parser.currentName(), parser.getText()) == null;
      }
      if (valid && parser.nextToken() == null) {
        return headers;
      }
    } catch (IOException e) {
      throw notHeaders(json, e);
    }
    throw notHeaders(json, null);
  }

  private static IllegalArgumentException notHeaders(String json, @Nullable Exception cause) {
    return new IllegalArgumentException(
        quote(json) + " is not a JSON object of distinct keys and text values", cause);
  }

  private Row readObject(long line) throws IOException {
    Map<Column, String> cells = new EnumMap<>(Column.class);
    String problem = null;
    while (parser.nextToken() == JsonToken.FIELD_NAME) {
      String name = parser.currentName();
      Column column = Column.named(name);
      JsonToken value = parser.nextToken();
      if (column == null) {
        findings.unknownField(name);
        parser.skipChildren();
      } else if (value != JsonToken.VALUE_NULL) {
        if (cells.put(column, value.isScalarValue() ? parser.getText() : copyStructure()) != null) {
          problem = column.label + " is given twice";
        } else if (!value.isScalarValue() && column != Column.PAYLOAD && column != Column.HEADERS) {
          problem = column.label + " cannot be an object or an array";
        }
      }
    }
    return new Row(line, cells, problem);
  }

  /** Copies an object or array with its numbers as they are written, so that none is rounded. */
  private String copyStructure() throws IOException {
    StringWriter copy = new StringWriter();
    try (JsonGenerator json = FACTORY.createGenerator(copy)) {
      do {
        if (parser.currentToken().isNumeric()) {
          json.writeNumber(parser.getText());
        } else {
          json.copyCurrentEvent(parser);
        }
      } while (!json.getOutputContext().inRoot() && parser.nextToken() != null);
    }
    return copy.toString();
  }
}
