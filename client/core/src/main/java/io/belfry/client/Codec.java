package io.belfry.client;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.lang.reflect.Type;

/**
 * Turns a queue's payloads into bytes and back. An implementation must be safe for several threads.
 * It runs on the thread that schedules a job or asks for its payload.
 */
public interface Codec<T> {
  /** Encodes a payload. The client copies the result. A failure refuses the call. */
  byte[] encode(T value) throws IOException;

  /** Decodes a payload. The array is the codec's to keep. */
  T decode(byte[] bytes) throws IOException;

  /** Payloads as they are. */
  static Codec<byte[]> bytes() {
    return Codecs.BYTES;
  }

  /** Text in UTF-8. Bytes that are not UTF-8 fail to decode. */
  static Codec<String> text() {
    return Codecs.TEXT;
  }

  /**
   * JSON. Records, {@code Optional} and {@code java.time} values (as ISO text) work, and unknown
   * properties are ignored, so a producer can add a field before its consumers know it.
   */
  static <T> Codec<T> json(Class<T> type) {
    return new JsonCodec<>(type);
  }

  /** JSON of a generic type: {@code Codec.json(new TypeReference<List<Order>>() {})}. */
  static <T> Codec<T> json(TypeReference<T> type) {
    return new JsonCodec<>(type.getType());
  }

  /** JSON of a type that is known only at run time, such as that of a method's parameter. */
  static Codec<Object> json(Type type) {
    return new JsonCodec<>(type);
  }

  /** JSON by the caller's own mapper. */
  static <T> Codec<T> json(Class<T> type, ObjectMapper mapper) {
    return new JsonCodec<>(type, mapper);
  }

  /** JSON of a generic type, by the caller's own mapper. */
  static <T> Codec<T> json(TypeReference<T> type, ObjectMapper mapper) {
    return new JsonCodec<>(type.getType(), mapper);
  }

  /** JSON of a type that is known only at run time, by the caller's own mapper. */
  static Codec<Object> json(Type type, ObjectMapper mapper) {
    return new JsonCodec<>(type, mapper);
  }
}
