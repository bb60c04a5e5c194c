package io.belfry.spring;

import io.belfry.client.JobQueue;
import java.lang.reflect.Type;
import org.springframework.core.ParameterizedTypeReference;

/**
 * Gives queues whose payloads are written the way that {@link BelfryListener} methods read them: a
 * {@code byte[]} as it is, a {@code String} as UTF-8, and anything else as JSON, by the
 * application's Jackson mapper if it has one.
 *
 * <p>For another format, define a bean of this type. The listeners then use it too.
 */
public interface BelfryQueues {
  /** Returns a view of a queue. This makes no call to the cluster. */
  @SuppressWarnings("unchecked") // The codec is made for this very type.
  default <T> JobQueue<T> queue(String name, Class<T> payloadType) {
    return (JobQueue<T>) queue(name, (Type) payloadType);
  }

  /** Returns a view of a queue whose payloads have a generic type, such as {@code List<Order>}. */
  @SuppressWarnings("unchecked") // The codec is made for this very type.
  default <T> JobQueue<T> queue(String name, ParameterizedTypeReference<T> payloadType) {
    return (JobQueue<T>) queue(name, payloadType.getType());
  }

  /** Returns a view of a queue whose payload type is known only at run time. */
  JobQueue<?> queue(String name, Type payloadType);
}
