package io.belfry.cli.text;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.Base64;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A JSON object to print. It uses Jackson's generator alone, because loading an object mapper would
 * take longer than most commands do.
 */
public final class Json {
  private static final JsonFactory FACTORY = new JsonFactory();

  private final Map<String, Object> fields = new LinkedHashMap<>();

  /** Adds a field, unless the value is null or an empty {@code Optional}. */
  public Json with(String name, @Nullable Object value) {
    Object present = value instanceof Optional<?> optional ? optional.orElse(null) : value;
    if (present != null) {
      fields.put(name, present);
    }
    return this;
  }

  /** Adds {@code payload} if the bytes are UTF-8, and {@code payload_base64} if they are not. */
  public Json withPayload(byte[] bytes) {
    return SafeText.decode(bytes)
        .map(text -> with("payload", text))
        .orElseGet(() -> with("payload_base64", Base64.getEncoder().encodeToString(bytes)));
  }

  /** Returns the object on one line. */
  @Override
  public String toString() {
    return format(fields);
  }

  /** Returns a value as one line of JSON that is safe on a terminal. Enums are in lower case. */
  public static String format(Object value) {
    StringWriter text = new StringWriter();
    try (JsonGenerator json = FACTORY.createGenerator(text)) {
      write(json, value);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    // JSON itself asks for escapes only below U+0020.
    StringBuilder safe = new StringBuilder();
    text.toString()
        .chars()
        .forEach(
            c -> {
              if (SafeText.isUnsafe((char) c)) {
                safe.append(SafeText.unicodeEscape((char) c));
              } else {
                safe.append((char) c);
              }
            });
    return safe.toString();
  }

  private static void write(JsonGenerator json, Object value) throws IOException {
    if (value instanceof Json object) {
      write(json, object.fields);
    } else if (value instanceof Map<?, ?> map) {
      json.writeStartObject();
      for (Map.Entry<?, ?> entry : map.entrySet()) {
        json.writeFieldName(entry.getKey().toString());
        write(json, entry.getValue());
      }
      json.writeEndObject();
    } else if (value instanceof Collection<?> items) {
      json.writeStartArray();
      for (Object item : items) {
        write(json, item);
      }
      json.writeEndArray();
    } else if (value instanceof Enum<?> constant) {
      json.writeString(constant.name().toLowerCase(Locale.ROOT));
    } else if (value instanceof Instant time) {
      json.writeString(time.toString());
    } else {
      json.writeObject(value);
    }
  }
}
