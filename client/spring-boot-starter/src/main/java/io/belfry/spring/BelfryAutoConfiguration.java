package io.belfry.spring;

import io.belfry.client.Belfry;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

/** Sets up the client, the annotated methods and the health indicator. */
@AutoConfiguration
@EnableConfigurationProperties(BelfryProperties.class)
@Import({Boot3HealthConfiguration.class, Boot4HealthConfiguration.class})
public final class BelfryAutoConfiguration {
  BelfryAutoConfiguration() {}

  @Bean
  @ConditionalOnMissingBean
  Belfry belfryClient(BelfryProperties properties) {
    Belfry.Builder client = Belfry.builder(String.join(",", properties.servers()));
    if (properties.ca() != null) {
      client.tls(properties.ca().toPath());
    } else if (properties.tls()) {
      client.tls();
    }
    if (properties.token() != null && !properties.token().isEmpty()) {
      client.token(properties.token());
    }
    return client.timeout(properties.timeout()).build();
  }

  @Bean
  @ConditionalOnMissingBean
  BelfryQueues belfryQueues(Belfry belfry, BeanFactory beans) {
    return new ApplicationQueues(belfry, beans);
  }

  @Bean
  Workers belfryWorkers(
      ConfigurableApplicationContext context,
      Belfry belfry,
      BelfryQueues queues,
      BelfryProperties properties) {
    return new Workers(
        new EndpointFinder(context, belfry, queues, properties.shutdownTimeout()),
        properties.workersEnabled());
  }
}
