package io.belfry.bench.driver;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.Delivery;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeoutException;

/** Two quorum queues: messages expire in one, and are dead-lettered to the other. */
final class RabbitDriver implements Driver, AutoCloseable {
  private static final String DELAY = "delay";
  private static final String READY = "ready";
  private static final int PERSISTENT = 2;

  private final ConcurrentNavigableMap<Long, CompletableFuture<Void>> unconfirmed =
      new ConcurrentSkipListMap<>();
  private final ConnectionFactory factory = new ConnectionFactory();
  private final Channel producer;

  RabbitDriver(int port) throws IOException {
    factory.setHost(Deployment.HOST);
    factory.setPort(port);
    factory.setAutomaticRecoveryEnabled(false);
    producer = open();
    declare(READY, Map.of("x-queue-type", "quorum"));
    declare(
        DELAY,
        Map.of(
            "x-queue-type", "quorum",
            "x-overflow", "reject-publish",
            "x-dead-letter-strategy", "at-least-once",
            "x-dead-letter-exchange", "",
            "x-dead-letter-routing-key", READY));
    producer.confirmSelect();
    producer.addConfirmListener(
        (tag, multiple) -> take(tag, multiple).forEach(call -> call.complete(null)),
        (tag, multiple) ->
            take(tag, multiple)
                .forEach(call -> call.completeExceptionally(new IOException("publish refused"))));
  }

  @Override
  public CompletableFuture<?> schedule(Job job) throws IOException {
    CompletableFuture<Void> confirmed = new CompletableFuture<>();
    unconfirmed.put(producer.getNextPublishSeqNo(), confirmed);
    var properties =
        new AMQP.BasicProperties.Builder()
            .deliveryMode(PERSISTENT)
            .expiration(Long.toString(job.delayMs()));
    producer.basicPublish("", DELAY, properties.build(), job.payload());
    return confirmed;
  }

  @Override
  public Receiver receiver(int maxJobs) throws IOException {
    // The prefetch limit bounds this.
    BlockingQueue<Delivery> pushed = new LinkedBlockingQueue<>();
    Channel channel = open();
    channel.basicQos(maxJobs);
    channel.basicConsume(READY, false, (tag, delivery) -> pushed.add(delivery), tag -> {});
    return new Receiver() {
      private long lastTag;

      @Override
      public List<Job> receive() throws InterruptedException {
        List<Delivery> batch = new ArrayList<>(List.of(pushed.take()));
        pushed.drainTo(batch, maxJobs - 1);
        lastTag = batch.get(batch.size() - 1).getEnvelope().getDeliveryTag();
        return batch.stream().map(delivery -> Job.of(delivery.getBody())).toList();
      }

      /** AMQP does not confirm an ack. */
      @Override
      public void ack() throws IOException {
        channel.basicAck(lastTag, true);
      }

      @Override
      public void close() throws IOException {
        channel.getConnection().close();
      }
    };
  }

  @Override
  public long unfinished() throws IOException {
    return producer.messageCount(DELAY) + producer.messageCount(READY);
  }

  @Override
  public void close() {
    producer.getConnection().abort(1_000);
  }

  private void declare(String queue, Map<String, Object> arguments) throws IOException {
    producer.queueDeclare(
        queue, /* durable= */ true, /* exclusive= */ false, /* autoDelete= */ false, arguments);
  }

  private List<CompletableFuture<Void>> take(long tag, boolean andEarlier) {
    var settled = unconfirmed.subMap(andEarlier ? 0 : tag, true, tag, true);
    List<CompletableFuture<Void>> calls = List.copyOf(settled.values());
    settled.clear();
    return calls;
  }

  private Channel open() throws IOException {
    try {
      return factory.newConnection().createChannel();
    } catch (TimeoutException e) {
      throw new IOException(e);
    }
  }
}
