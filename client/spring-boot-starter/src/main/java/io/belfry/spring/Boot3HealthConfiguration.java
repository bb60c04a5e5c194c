package io.belfry.spring;

import io.belfry.client.Belfry;
import org.springframework.boot.actuate.autoconfigure.health.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;

/** Shows the {@link HealthCheck} through the health classes of Boot 3. */
@ConditionalOnClass({HealthIndicator.class, ConditionalOnEnabledHealthIndicator.class})
final class Boot3HealthConfiguration {
  @Bean
  @ConditionalOnEnabledHealthIndicator("belfry")
  @ConditionalOnMissingBean(name = "belfryHealthIndicator")
  HealthIndicator belfryHealthIndicator(Belfry belfry, Workers workers) {
    HealthCheck check = new HealthCheck(belfry, workers);
    return () -> {
      HealthCheck.Result result = check.run();
      return Health.status(result.status()).withDetails(result.details()).build();
    };
  }
}
