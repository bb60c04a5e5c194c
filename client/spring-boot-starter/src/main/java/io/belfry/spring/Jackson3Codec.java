package io.belfry.spring;

import io.belfry.client.Codec;
import java.io.IOException;
import java.lang.reflect.Type;
import java.util.Optional;
import org.springframework.beans.factory.BeanFactory;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.json.JsonMapper;

/** JSON by Jackson 3, which Boot 4 uses. This class loads only where that library is present. */
final class Jackson3Codec implements Codec<Object> {
  private final ObjectReader reader;
  private final ObjectWriter writer;

  private Jackson3Codec(JsonMapper mapper, JavaType type) {
    reader = mapper.readerFor(type);
    // Written by a plain declared class, a subclass would lose its own fields.
    writer = type.hasGenericTypes() ? mapper.writerFor(type) : mapper.writer();
  }

  /** Empty if the application has no mapper of Jackson 3. */
  static Optional<Codec<Object>> find(BeanFactory beans, Type type) {
    return Optional.ofNullable(beans.getBeanProvider(JsonMapper.class).getIfAvailable())
        .map(mapper -> new Jackson3Codec(mapper, mapper.constructType(type)));
  }

  @Override
  public byte[] encode(Object value) throws IOException {
    try {
      return writer.writeValueAsBytes(value);
    } catch (JacksonException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  @Override
  public Object decode(byte[] bytes) throws IOException {
    try {
      return reader.readValue(bytes);
    } catch (JacksonException e) {
      throw new IOException(e.getMessage(), e);
    }
  }
}
