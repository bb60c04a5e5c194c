package io.belfry.spring;

import io.belfry.client.Belfry;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;

/** Shows the {@link HealthCheck} through the health classes of Boot 4. */
@ConditionalOnClass({HealthIndicator.class, ConditionalOnEnabledHealthIndicator.class})
final class Boot4HealthConfiguration {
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
