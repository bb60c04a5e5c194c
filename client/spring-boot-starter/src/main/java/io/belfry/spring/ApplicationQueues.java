package io.belfry.spring;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.belfry.client.Belfry;
import io.belfry.client.Codec;
import io.belfry.client.JobQueue;
import java.lang.reflect.Type;
import java.util.Optional;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.util.ClassUtils;

/** Picks each queue's codec by its payload type and the application's mappers. Thread-safe. */
final class ApplicationQueues implements BelfryQueues {
  private static final boolean HAS_JACKSON_3 =
      ClassUtils.isPresent(
          "tools.jackson.databind.json.JsonMapper", ApplicationQueues.class.getClassLoader());

  private final Belfry belfry;
  private final BeanFactory beans;

  ApplicationQueues(Belfry belfry, BeanFactory beans) {
    this.belfry = belfry;
    this.beans = beans;
  }

  @Override
  public JobQueue<?> queue(String name, Type payloadType) {
    if (payloadType.equals(byte[].class)) {
      return belfry.queue(name, Codec.bytes());
    }
    if (payloadType.equals(String.class)) {
      return belfry.queue(name, Codec.text());
    }
    return belfry.queue(name, json(payloadType));
  }

  /** Jackson 3 comes first, as it does in Boot 4 when an application has both. */
  private Codec<Object> json(Type type) {
    Optional<Codec<Object>> jackson3 =
        HAS_JACKSON_3 ? Jackson3Codec.find(beans, type) : Optional.empty();
    if (jackson3.isPresent()) {
      return jackson3.get();
    }
    ObjectMapper jackson2 = beans.getBeanProvider(ObjectMapper.class).getIfAvailable();
    return jackson2 == null ? Codec.json(type) : Codec.json(type, jackson2);
  }
}
