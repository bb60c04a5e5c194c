package io.belfry.examples.spring;

import io.belfry.examples.Story;
import io.belfry.examples.spring.Orders.Order;
import org.springframework.boot.CommandLineRunner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

/** Plays two customers against {@link Orders}. The settings are in application.properties. */
@SpringBootApplication
public class Shop {
  @Bean
  Story story() {
    return new Story();
  }

  @Bean
  CommandLineRunner customers(Orders orders, Story story) {
    return args -> {
      orders.place(new Order("order-1", 1999));
      story.waitFor("order-1 closed");
      orders.pay("order-1");

      orders.place(new Order("order-2", 4500));
      orders.pay("order-2");
    };
  }

  public static void main(String[] args) {
    SpringApplication.run(Shop.class, args).close();
  }
}
