package io.belfry.spring;

import io.belfry.client.Delivery;
import io.belfry.client.Job;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.Assert;
import org.springframework.util.ReflectionUtils;

/** A bean's method whose signature has been checked, and the way to call it. Thread-safe. */
final class HandlerMethod {
  private static final int ABSENT = -1;

  private final Object bean;
  private final Method invocable;
  private final int payloadIndex;
  private final int deliveryIndex;
  private final @Nullable Type payloadType;

  /**
   * Checks a method of {@code beanClass}, which is the class behind {@code bean} if that is a
   * proxy.
   *
   * @throws IllegalStateException if jobs cannot be handed to the method
   */
  HandlerMethod(Object bean, Class<?> beanClass, Method method) {
    checkReturnsWhenDone(beanClass, method);
    Assert.state(
        !AopUtils.isCglibProxy(bean) || !Modifier.isFinal(method.getModifiers()),
        "it is final, so it would run on the bean's proxy and not on the bean");
    this.bean = bean;
    invocable = invocableOn(bean, beanClass, method);
    ReflectionUtils.makeAccessible(invocable);
    payloadIndex = indexOf(method, /* delivery= */ false);
    deliveryIndex = indexOf(method, /* delivery= */ true);
    payloadType = findPayloadType(beanClass, method, payloadIndex, deliveryIndex);
  }

  boolean takesPayload() {
    return payloadIndex != ABSENT;
  }

  boolean takesDelivery() {
    return deliveryIndex != ABSENT;
  }

  /** Empty if neither parameter names one. */
  Optional<Type> payloadType() {
    return Optional.ofNullable(payloadType);
  }

  void call(Delivery<?> delivery) throws Exception {
    Object[] arguments = new Object[invocable.getParameterCount()];
    if (takesPayload()) {
      arguments[payloadIndex] = delivery.payload();
    }
    if (takesDelivery()) {
      arguments[deliveryIndex] = delivery;
    }
    try {
      invocable.invoke(bean, arguments);
    } catch (InvocationTargetException e) {
      // The method's own exception is the one that belongs in the job's last error.
      ReflectionUtils.rethrowException(e.getTargetException());
    }
  }

  /** The job is acked on return, so work that went on after that could be lost. */
  private static void checkReturnsWhenDone(Class<?> beanClass, Method method) {
    Assert.state(
        method.getReturnType() == void.class,
        "it must return void, because the job is acked as soon as it returns");
    Assert.state(
        !AnnotatedElementUtils.hasAnnotation(method, Async.class)
            && !AnnotatedElementUtils.hasAnnotation(beanClass, Async.class),
        "it must not be @Async, because the job would be acked before the work is done");
  }

  private static Method invocableOn(Object bean, Class<?> beanClass, Method method) {
    if (AopUtils.isJdkDynamicProxy(bean)) {
      // Spring's lookup goes by parameter types, and so misses the method of a generic interface.
      for (Class<?> exposed : bean.getClass().getInterfaces()) {
        for (Method candidate : exposed.getMethods()) {
          if (AopUtils.getMostSpecificMethod(candidate, beanClass).equals(method)) {
            return candidate;
          }
        }
      }
    }
    return AopUtils.selectInvocableMethod(method, bean.getClass());
  }

  private static int indexOf(Method method, boolean delivery) {
    int found = ABSENT;
    Class<?>[] types = method.getParameterTypes();
    for (int i = 0; i < types.length; i++) {
      if (delivery == (types[i] != Object.class && types[i].isAssignableFrom(Delivery.class))) {
        Assert.state(found == ABSENT, "it may take at most one payload and one Delivery");
        found = i;
      }
    }
    return found;
  }

  private static @Nullable Type findPayloadType(
      Class<?> beanClass, Method method, int payloadIndex, int deliveryIndex) {
    Type declared = payloadIndex == ABSENT ? null : parameterType(beanClass, method, payloadIndex);
    Type carried =
        deliveryIndex == ABSENT ? null : carriedBy(parameterType(beanClass, method, deliveryIndex));
    Type type = declared == null ? carried : declared;
    Assert.state(
        !(type instanceof TypeVariable), () -> "its payload type " + type + " is not resolved");
    if (declared != null && carried != null) {
      Assert.state(
          ResolvableType.forType(carried).isAssignableFrom(ResolvableType.forType(declared)),
          () ->
              "its payload is a %s, but its Delivery holds a %s"
                  .formatted(declared.getTypeName(), carried.getTypeName()));
    }
    return type;
  }

  /** Fills in the type variables of a method that the bean inherits from a generic class. */
  private static Type parameterType(Class<?> beanClass, Method method, int index) {
    return GenericTypeResolver.resolveType(method.getGenericParameterTypes()[index], beanClass);
  }

  /** The {@code T} of a {@code Delivery<T>} or a {@link Job}; null for {@code Delivery<?>}. */
  private static @Nullable Type carriedBy(Type delivery) {
    if (!(delivery instanceof ParameterizedType generic)) {
      return null;
    }
    Type argument = generic.getActualTypeArguments()[0];
    if (argument instanceof WildcardType wildcard) {
      Type bound = wildcard.getUpperBounds()[0];
      return bound.equals(Object.class) ? null : bound;
    }
    return argument;
  }
}
