package io.belfry.spring;

import io.belfry.client.Belfry;
import io.belfry.client.Codec;
import io.belfry.client.JobQueue;
import io.belfry.client.Repeat;
import io.belfry.client.WorkerOptions;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.env.Environment;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/**
 * Finds and checks the annotated methods of all beans. It goes by bean definitions, because a bean
 * post-processor would never see a lazy bean that nothing else asks for.
 */
final class EndpointFinder {
  private final ConfigurableListableBeanFactory beans;
  private final Environment environment;
  private final Belfry belfry;
  private final BelfryQueues queues;
  private final WorkerOptions options;

  private record Site(String beanName, Class<?> beanClass, Method method, String description) {}

  private interface Reader<A> {
    Optional<Endpoint> read(Site site, A annotation);
  }

  EndpointFinder(
      ConfigurableApplicationContext context,
      Belfry belfry,
      BelfryQueues queues,
      Duration shutdownTimeout) {
    this.beans = context.getBeanFactory();
    this.environment = context.getEnvironment();
    this.belfry = belfry;
    this.queues = queues;
    this.options = WorkerOptions.defaults().withShutdownTimeout(shutdownTimeout);
  }

  /** Throws an {@link IllegalStateException} that names the first method that cannot be used. */
  List<Endpoint> find() {
    List<Endpoint> endpoints = new ArrayList<>();
    for (String name : beans.getBeanNamesForType(Object.class)) {
      // A scoped bean is listed twice, and is called through its proxy.
      Class<?> beanClass = ScopedProxyUtils.isScopedTarget(name) ? null : classOf(name);
      if (beanClass != null) {
        endpoints.addAll(find(name, beanClass, BelfryListener.class, this::listener));
        endpoints.addAll(find(name, beanClass, BelfryScheduled.class, this::scheduled));
      }
    }
    checkSchedulesHaveTheirOwnQueues(endpoints);
    return endpoints;
  }

  private <A extends Annotation> List<Endpoint> find(
      String beanName, Class<?> beanClass, Class<A> annotationType, Reader<A> reader) {
    List<Endpoint> endpoints = new ArrayList<>();
    for (Map.Entry<Method, A> entry : annotatedMethods(beanClass, annotationType).entrySet()) {
      Method method = entry.getKey();
      String description =
          "@%s method %s.%s"
              .formatted(annotationType.getSimpleName(), beanClass.getName(), method.getName());
      try {
        Site site = new Site(beanName, beanClass, method, description);
        reader.read(site, entry.getValue()).ifPresent(endpoints::add);
      } catch (RuntimeException e) {
        throw new IllegalStateException(description + " cannot be used: " + e.getMessage(), e);
      }
    }
    return endpoints;
  }

  private static <A extends Annotation> Map<Method, A> annotatedMethods(
      Class<?> beanClass, Class<A> annotationType) {
    if (!AnnotationUtils.isCandidateClass(beanClass, annotationType)) {
      return Map.of();
    }
    MethodIntrospector.MetadataLookup<A> lookup =
        method -> AnnotatedElementUtils.findMergedAnnotation(method, annotationType);
    try {
      return MethodIntrospector.selectMethods(beanClass, lookup);
    } catch (IllegalStateException e) {
      // A library's lazy bean may have methods whose types are not on the class path.
      if (e.getCause() instanceof NoClassDefFoundError) {
        return Map.of();
      }
      throw e;
    }
  }

  private @Nullable Class<?> classOf(String beanName) {
    Object bean = beans.containsSingleton(beanName) ? beans.getSingleton(beanName) : null;
    Class<?> type =
        bean == null || beans.isFactoryBean(beanName)
            ? AutoProxyUtils.determineTargetClass(beans, beanName)
            : AopProxyUtils.ultimateTargetClass(bean);
    return type == null ? null : ClassUtils.getUserClass(type);
  }

  private Optional<Endpoint> listener(Site site, BelfryListener annotation) {
    HandlerMethod method = handlerMethod(site);
    Assert.state(
        method.takesPayload() || method.takesDelivery(),
        "it must take the payload, a Delivery, or both");
    String name = resolve(annotation.queue());
    JobQueue<?> queue = queues.queue(name, method.payloadType().orElse(byte[].class));
    WorkerOptions concurrent = options.withConcurrency(concurrency(annotation));
    return Optional.of(new Endpoint(site.description(), method, name, queue, concurrent, null));
  }

  private int concurrency(BelfryListener annotation) {
    if (annotation.concurrencyString().isEmpty()) {
      return annotation.concurrency();
    }
    String text = resolve(annotation.concurrencyString()).strip();
    try {
      return Integer.parseInt(text);
    } catch (NumberFormatException e) {
      throw new IllegalStateException(
          "concurrencyString is \"" + text + "\"; it must be a whole number", e);
    }
  }

  private Optional<Endpoint> scheduled(Site site, BelfryScheduled annotation) {
    HandlerMethod method = handlerMethod(site);
    Assert.state(!method.takesPayload(), "it must take nothing, or only a Delivery");
    String cron = resolve(annotation.cron()).strip();
    if (cron.equals(Scheduled.CRON_DISABLED)) {
      return Optional.empty();
    }
    String name = annotation.queue().isEmpty() ? defaultQueue(site) : resolve(annotation.queue());
    JobQueue<byte[]> queue = belfry.queue(name, Codec.bytes());
    Repeat repeat = Repeat.cron(cron, ZoneId.of(resolve(annotation.zone()).strip()));
    Schedule schedule = new Schedule(site.description(), queue, repeat);
    return Optional.of(new Endpoint(site.description(), method, name, queue, options, schedule));
  }

  private String defaultQueue(Site site) {
    String application =
        environment.getProperty("spring.application.name", site.beanClass().getPackageName());
    return application + "/" + site.beanName() + "." + site.method().getName();
  }

  private HandlerMethod handlerMethod(Site site) {
    return new HandlerMethod(beans.getBean(site.beanName()), site.beanClass(), site.method());
  }

  private String resolve(String text) {
    return environment.resolveRequiredPlaceholders(text);
  }

  /** Listeners may share a queue, but another method on a schedule's would take its occurrences. */
  private static void checkSchedulesHaveTheirOwnQueues(List<Endpoint> endpoints) {
    Map<String, Endpoint> byQueue = new HashMap<>();
    for (Endpoint endpoint : endpoints) {
      Endpoint other = byQueue.put(endpoint.queueName(), endpoint);
      if (other != null && (other.schedule() != null || endpoint.schedule() != null)) {
        throw new IllegalStateException(
            "%s and %s both use the queue \"%s\"; a schedule needs a queue of its own"
                .formatted(other.description(), endpoint.description(), endpoint.queueName()));
      }
    }
  }
}
