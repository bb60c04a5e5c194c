package io.belfry.client;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.datatype.jdk8.Jdk8Module;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import java.io.IOException;
import java.lang.reflect.Type;

/** Payloads as JSON, by Jackson. */
final class JsonCodec<T> implements Codec<T> {
  private static final ObjectMapper DEFAULT_MAPPER =
      new ObjectMapper()
          .registerModule(new JavaTimeModule())
          .registerModule(new Jdk8Module())
          .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS)
          .disable(SerializationFeature.WRITE_DURATIONS_AS_TIMESTAMPS)
          .enable(SerializationFeature.WRITE_DATES_WITH_ZONE_ID)
          .disable(DeserializationFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

  private final ObjectReader reader;
  private final ObjectWriter writer;

  JsonCodec(Type type) {
    this(type, DEFAULT_MAPPER);
  }

  JsonCodec(Type type, ObjectMapper mapper) {
    JavaType javaType = mapper.constructType(type);
    this.reader = mapper.readerFor(javaType);
    // Erasure would lose the type ids of a generic type's elements. Any other value is written by
    // its own class, or a subclass would lose its fields.
    this.writer = javaType.hasGenericTypes() ? mapper.writerFor(javaType) : mapper.writer();
  }

  @Override
  public byte[] encode(T value) throws IOException {
    return writer.writeValueAsBytes(value);
  }

  @Override
  public T decode(byte[] bytes) throws IOException {
    return reader.readValue(bytes);
  }
}
