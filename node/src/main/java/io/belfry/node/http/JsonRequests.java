package io.belfry.node.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import com.google.common.io.BaseEncoding;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonToken;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor.JavaType;
import com.google.protobuf.Message;
import com.google.protobuf.util.JsonFormat;
import io.grpc.Status;
import io.grpc.StatusException;
import java.io.IOException;
import java.io.StringReader;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Reads a request in protobuf's JSON mapping.
 *
 * <p>Protobuf's parser builds a tree of whatever it is sent, takes any number such as {@code
 * 1e999999999} at its word, and passes over much that is not JSON. So the text is first walked once
 * beside the message's type, which also lets an error name its field. An unknown field is an error,
 * because a misspelt {@code delay} would fire the job at once.
 */
final class JsonRequests {
  private static final int MAX_VALUES = 100_000;
  private static final int MAX_ERROR_CHARS = 300;
  private static final Pattern NUMBER =
      Pattern.compile("-?(\\d{1,32}(\\.\\d{1,32})?([eE][-+]?\\d{1,3})?|Infinity)|NaN");
  private static final Pattern ENUM = Pattern.compile("[A-Z_][A-Z0-9_]*|-?\\d{1,10}");
  private static final Pattern DURATION = Pattern.compile("-?\\d{1,12}(\\.\\d{1,9})?s");

  private static final Pattern TIME =
      Pattern.compile(
          "\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d(\\.\\d{1,9})?(Z|[-+]\\d\\d:\\d\\d)");

  private final JsonReader in;
  private int values;

  private JsonRequests(String json) {
    in = new JsonReader(new StringReader(json));
  }

  /** Returns the request in protobuf's binary form. */
  static byte[] toBinary(byte[] body, Message prototype) throws StatusException {
    String json;
    try {
      json = UTF_8.newDecoder().decode(ByteBuffer.wrap(body)).toString();
    } catch (CharacterCodingException e) {
      throw invalid("the body is not UTF-8");
    }
    json = json.isBlank() ? "{}" : json;
    new JsonRequests(json).check(prototype.getDescriptorForType());
    try {
      Message.Builder request = prototype.newBuilderForType();
      JsonFormat.parser().merge(json, request);
      return request.build().toByteArray();
    } catch (IOException e) {
      throw invalid(String.valueOf(e.getMessage()));
    }
  }

  private void check(Descriptor type) throws StatusException {
    try {
      message(type);
      if (in.peek() != JsonToken.END_DOCUMENT) {
        throw new IOException("text after the end");
      }
    } catch (IOException e) {
      throw invalid("the body is not well-formed JSON, at " + in.getPath());
    }
  }

  private void message(Descriptor type) throws IOException, StatusException {
    expect(JsonToken.BEGIN_OBJECT, "an object");
    in.beginObject();
    Set<FieldDescriptor> seen = new HashSet<>();
    while (in.hasNext()) {
      FieldDescriptor field = field(type, in.nextName());
      if (!seen.add(field)) {
        throw invalid(in.getPath() + " is given twice");
      }
      if (in.peek() == JsonToken.NULL) {
        count();
        in.nextNull();
      } else if (field.isMapField()) {
        map(field.getMessageType().findFieldByName("value"));
      } else if (field.isRepeated()) {
        list(field);
      } else {
        value(field);
      }
    }
    in.endObject();
  }

  private FieldDescriptor field(Descriptor type, String name) throws StatusException {
    for (FieldDescriptor field : type.getFields()) {
      if (field.getName().equals(name) || field.getJsonName().equals(name)) {
        return field;
      }
    }
    throw invalid(in.getPath() + " is not a field of " + type.getName());
  }

  private void map(FieldDescriptor values) throws IOException, StatusException {
    expect(JsonToken.BEGIN_OBJECT, "an object");
    in.beginObject();
    while (in.hasNext()) {
      requireUnicode(in.nextName());
      value(values);
    }
    in.endObject();
  }

  private void list(FieldDescriptor field) throws IOException, StatusException {
    expect(JsonToken.BEGIN_ARRAY, "a list");
    in.beginArray();
    while (in.hasNext()) {
      value(field);
    }
    in.endArray();
  }

  private void value(FieldDescriptor field) throws IOException, StatusException {
    count();
    switch (field.getJavaType()) {
      case MESSAGE -> messageOrTime(field.getMessageType());
      case BOOLEAN -> {
        expect(JsonToken.BOOLEAN, "true or false");
        in.skipValue();
      }
      case STRING, BYTE_STRING -> {
        expect(JsonToken.STRING, "a string");
        String text = in.nextString();
        requireUnicode(text);
        if (field.getJavaType() == JavaType.BYTE_STRING && !isBase64(text)) {
          throw invalid(in.getPreviousPath() + " must be in Base64");
        }
      }
      case ENUM -> scalar(ENUM, "a value of " + field.getEnumType().getName());
      case INT, LONG, FLOAT, DOUBLE -> scalar(NUMBER, "a number");
    }
  }

  private void messageOrTime(Descriptor type) throws IOException, StatusException {
    switch (type.getFullName()) {
      case "google.protobuf.Duration" -> scalar(DURATION, "seconds, such as \"1800s\" or \"0.5s\"");
      case "google.protobuf.Timestamp" -> time();
      default -> message(type);
    }
  }

  /** Protobuf would take the 30th of February for a day in March. */
  private void time() throws IOException, StatusException {
    String expected = "a time such as \"2027-03-01T09:00:00+08:00\"";
    try {
      var unused = OffsetDateTime.parse(scalar(TIME, expected));
    } catch (DateTimeParseException e) {
      throw invalid(in.getPreviousPath() + " must be " + expected);
    }
  }

  @CanIgnoreReturnValue
  private String scalar(Pattern form, String expected) throws IOException, StatusException {
    if (in.peek() != JsonToken.NUMBER) {
      expect(JsonToken.STRING, expected);
    }
    String text = in.nextString();
    if (!form.matcher(text).matches()) {
      throw invalid(in.getPreviousPath() + " must be " + expected);
    }
    return text;
  }

  private void expect(JsonToken token, String expected) throws IOException, StatusException {
    if (in.peek() != token) {
      throw invalid(in.getPath() + " must be " + expected);
    }
  }

  private void count() throws StatusException {
    if (++values > MAX_VALUES) {
      throw invalid("the body holds more than " + MAX_VALUES + " values");
    }
  }

  /** Half of a surrogate pair would be stored as a question mark. */
  private void requireUnicode(String text) throws StatusException {
    if (text.codePoints().anyMatch(c -> Character.getType(c) == Character.SURROGATE)) {
      throw invalid(in.getPreviousPath() + " holds half of a surrogate pair");
    }
  }

  private static boolean isBase64(String text) {
    return BaseEncoding.base64().canDecode(text) || BaseEncoding.base64Url().canDecode(text);
  }

  private static StatusException invalid(String why) {
    return Status.INVALID_ARGUMENT
        .withDescription(Ascii.truncate(why, MAX_ERROR_CHARS, "..."))
        .asException();
  }
}
