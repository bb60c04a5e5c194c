package io.belfry.node.api;

import com.google.protobuf.Message;
import io.belfry.node.clock.TimeSource;
import io.belfry.node.dispatch.Queues;
import io.belfry.node.metrics.NodeMetrics;
import io.belfry.node.model.EncodedDeliveries;
import io.belfry.node.raft.Cluster;
import io.belfry.node.raft.Consensus;
import io.belfry.node.security.Grant;
import io.belfry.v1.AdminGrpc;
import io.belfry.v1.NackRequest;
import io.belfry.v1.NackResponse;
import io.belfry.v1.ReceiveRequest;
import io.belfry.v1.SchedulerGrpc;
import io.grpc.MethodDescriptor;
import io.grpc.protobuf.ProtoUtils;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * One call of the contract, whichever transport brings it.
 *
 * @param check turns a request into a plan, or throws a {@link Failure}
 * @param withWaitMs gives the request to forward when only so much of its wait is left
 */
record Operation<Q extends Message, R extends Message>(
    MethodDescriptor<Q, R> method,
    BiFunction<Q, Grant, Plan<R>> check,
    BiFunction<Q, Long, Q> withWaitMs) {

  /** The contract's call, with a reply whose deliveries stay encoded. */
  private static final MethodDescriptor<ReceiveRequest, EncodedDeliveries> RECEIVE =
      SchedulerGrpc.getReceiveMethod().toBuilder(
              SchedulerGrpc.getReceiveMethod().getRequestMarshaller(),
              ProtoUtils.marshaller(EncodedDeliveries.getDefaultInstance()))
          .build();

  Operation(MethodDescriptor<Q, R> method, Function<Q, Plan<R>> check) {
    this(method, (request, grant) -> check.apply(request), (request, waitMs) -> request);
  }

  /** A call that names no queue, and so has to keep to those that the token covers. */
  private static <Q extends Message, R extends Message> Operation<Q, R> listing(
      MethodDescriptor<Q, R> method, BiFunction<Q, Grant, Plan<R>> check) {
    return new Operation<>(method, check, (request, waitMs) -> request);
  }

  static Operation<NackRequest, NackResponse> nack(Consensus consensus, Queues queues) {
    return new Operation<>(
        SchedulerGrpc.getNackMethod(), new ConsumerCalls(consensus, queues)::nack);
  }

  /** Every call that takes one request and gives one reply. */
  static List<Operation<?, ?>> all(
      Consensus consensus,
      Cluster cluster,
      Queues queues,
      TimeSource time,
      BooleanSupplier diskLow,
      NodeMetrics metrics) {
    ProducerCalls producer = new ProducerCalls(consensus, time, diskLow);
    ConsumerCalls consumer = new ConsumerCalls(consensus, queues);
    ReadCalls reads = new ReadCalls(queues);
    QueueCalls admin = new QueueCalls(consensus, queues);
    List<Operation<?, ?>> calls =
        List.of(
            new Operation<>(SchedulerGrpc.getScheduleMethod(), producer::schedule),
            new Operation<>(SchedulerGrpc.getScheduleBatchMethod(), producer::scheduleBatch),
            new Operation<>(SchedulerGrpc.getRescheduleMethod(), producer::reschedule),
            new Operation<>(SchedulerGrpc.getCancelMethod(), producer::cancel),
            new Operation<>(SchedulerGrpc.getGatherMethod(), producer::gather),
            new Operation<>(
                RECEIVE,
                (request, grant) -> consumer.receive(request),
                (request, waitMs) -> request.toBuilder().setWait(Times.duration(waitMs)).build()),
            new Operation<>(SchedulerGrpc.getAckMethod(), consumer::ack),
            nack(consensus, queues),
            new Operation<>(SchedulerGrpc.getExtendMethod(), consumer::extend),
            new Operation<>(SchedulerGrpc.getGetJobMethod(), reads::getJob),
            new Operation<>(SchedulerGrpc.getListJobsMethod(), reads::listJobs),
            new Operation<>(
                AdminGrpc.getGetClusterMethod(), request -> Plan.local(cluster.describe())),
            listing(AdminGrpc.getListQueuesMethod(), reads::listQueues),
            listing(
                OverviewsGrpc.getGetOverviewMethod(),
                new OverviewCalls(queues, metrics)::getOverview),
            new Operation<>(AdminGrpc.getUpdateQueueMethod(), admin::updateQueue),
            new Operation<>(AdminGrpc.getDeleteQueueMethod(), admin::deleteQueue));
    return Stream.concat(calls.stream(), MemberCalls.operations(cluster).stream()).toList();
  }

  /** The method with the types that its callers know. */
  MethodDescriptor<?, ?> published() {
    return method.equals(RECEIVE) ? SchedulerGrpc.getReceiveMethod() : method;
  }

  boolean bringsJobs() {
    return method.equals(SchedulerGrpc.getScheduleMethod())
        || method.equals(SchedulerGrpc.getScheduleBatchMethod());
  }
}
