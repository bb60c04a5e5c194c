package io.belfry.system.contract;

import static io.belfry.system.contract.Wire.eventually;
import static io.belfry.system.contract.Wire.now;
import static org.assertj.core.api.Assertions.assertThat;

import io.belfry.testkit.LocalCluster;
import io.belfry.testkit.NodeProcess;
import io.belfry.v1.AdminGrpc;
import io.belfry.v1.ApiProto;
import io.belfry.v1.GetClusterResponse;
import io.belfry.v1.SchedulerGrpc;
import io.grpc.CallOptions;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.reflection.v1.ServerReflectionRequest;
import io.grpc.reflection.v1.ServerReflectionResponse;
import io.grpc.reflection.v1.ServiceResponse;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.MetadataUtils;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;

/** How a client learns of the cluster and of the contract. */
class DiscoveryTest {
  @Fact
  void everyNodeDescribesTheSameCluster(LocalCluster cluster, TestQueue q) {
    NodeProcess leader = cluster.awaitLeader();
    GetClusterResponse before = leader.view().orElseThrow();
    q.schedule(q.job("a"));
    assertThat(before.getTerm()).isPositive();
    for (NodeProcess node : cluster.nodes()) {
      eventually()
          .until(() -> node.view().orElseThrow().getAppliedIndex() > before.getAppliedIndex());
      GetClusterResponse view = node.view().orElseThrow();
      assertThat(view.getNodeId()).isEqualTo(node.id());
      assertThat(view.getLeaderId()).isEqualTo(leader.id());
      assertThat(view.getTerm()).isEqualTo(before.getTerm());
      assertThat(view.getMembersList())
          .extracting(member -> member.getId() + "@" + member.getAddress())
          .isEqualTo(cluster.nodes().stream().map(n -> n.id() + "@" + n.address()).toList());
    }
  }

  @Fact
  void aFollowersAnswerNamesTheLeaderAndAPollsAnswerTellsTheTime(
      LocalCluster cluster, TestQueue q) {
    NodeProcess leader = cluster.awaitLeader();
    for (NodeProcess node : cluster.nodes()) {
      AtomicReference<Metadata> headers = new AtomicReference<>();
      long startMs = now();
      node.scheduler()
          .withInterceptors(
              MetadataUtils.newCaptureMetadataInterceptor(headers, new AtomicReference<>()))
          .receive(q.poll().build());
      assertThat(header(headers.get(), "belfry-leader"))
          .isEqualTo(node == leader ? null : leader.address());
      assertThat(Long.parseLong(header(headers.get(), "belfry-time"))).isBetween(startMs, now());
    }
  }

  @Fact
  void theNodeAndEachServiceAreHealthy(TestQueue q) {
    for (String service : List.of("", SchedulerGrpc.SERVICE_NAME, AdminGrpc.SERVICE_NAME)) {
      HealthCheckRequest check = HealthCheckRequest.newBuilder().setService(service).build();
      assertThat(HealthGrpc.newBlockingStub(q.channel()).check(check).getStatus())
          .isEqualTo(ServingStatus.SERVING);
    }
  }

  @Fact
  void bothVersionsOfReflectionGiveTheContract(TestQueue q) {
    for (String version : List.of("v1", "v1alpha")) {
      assertThat(
              reflect(q, version, ServerReflectionRequest.newBuilder().setListServices(""))
                  .getListServicesResponse()
                  .getServiceList())
          .extracting(ServiceResponse::getName)
          .contains(SchedulerGrpc.SERVICE_NAME, AdminGrpc.SERVICE_NAME, HealthGrpc.SERVICE_NAME);
      ServerReflectionRequest.Builder symbol =
          ServerReflectionRequest.newBuilder().setFileContainingSymbol("belfry.v1.Scheduler.Ack");
      assertThat(
              reflect(q, version, symbol).getFileDescriptorResponse().getFileDescriptorProtoList())
          .contains(ApiProto.getDescriptor().toProto().toByteString());
    }
  }

  private static String header(Metadata headers, String name) {
    return headers.get(Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER));
  }

  /** The two versions have the same messages on the wire. */
  private static ServerReflectionResponse reflect(
      TestQueue q, String version, ServerReflectionRequest.Builder request) {
    MethodDescriptor<ServerReflectionRequest, ServerReflectionResponse> method =
        MethodDescriptor.newBuilder(
                ProtoUtils.marshaller(ServerReflectionRequest.getDefaultInstance()),
                ProtoUtils.marshaller(ServerReflectionResponse.getDefaultInstance()))
            .setFullMethodName(
                "grpc.reflection." + version + ".ServerReflection/ServerReflectionInfo")
            .setType(MethodDescriptor.MethodType.BIDI_STREAMING)
            .build();
    return ClientCalls.blockingUnaryCall(q.channel(), method, CallOptions.DEFAULT, request.build());
  }
}
