package io.belfry.node.raft;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.alipay.sofa.jraft.rpc.RpcRequests.AppendEntriesRequest;
import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import io.belfry.node.raft.PeerProto.Frame;
import io.belfry.node.raft.PeerProto.Greeting;
import io.belfry.node.raft.PeerProto.Report;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.BlockingClientCall;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** All streams share one connection, and so one network thread. */
class ExchangeTest {
  private static final Message ENTRIES =
      AppendEntriesRequest.newBuilder()
          .setGroupId("g")
          .setServerId("a:1")
          .setPeerId("b:1")
          .setTerm(1)
          .setPrevLogTerm(1)
          .setPrevLogIndex(1)
          .setCommittedIndex(1)
          .setData(ByteString.copyFromUtf8("entry"))
          .build();

  private final CountDownLatch greeted = new CountDownLatch(1);
  private final CountDownLatch released = new CountDownLatch(1);
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private Server server;
  private ManagedChannel channel;

  @BeforeEach
  void start() throws IOException {
    var service =
        new PeerGrpc.PeerImplBase() {
          @Override
          public StreamObserver<Frame> exchange(StreamObserver<Frame> answers) {
            return new Exchange(
                ExchangeTest.this::handle, threads, (ServerCallStreamObserver<Frame>) answers);
          }
        };
    server =
        NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
            .directExecutor()
            .addService(service)
            .build()
            .start();
    channel =
        NettyChannelBuilder.forAddress(server.getListenSockets().get(0)).usePlaintext().build();
  }

  @AfterEach
  void stop() {
    released.countDown();
    channel.shutdownNow();
    server.shutdownNow();
    threads.shutdown();
  }

  @Test
  void aSlowRequestHoldsUpOnlyWhatFollowsItOnItsOwnStream() throws Exception {
    BlockingClientCall<Frame, Frame> slow = open();
    slow.write(Frames.pack(1, Greeting.getDefaultInstance()));
    slow.write(Frames.pack(2, ENTRIES));
    assertThat(greeted.await(30, SECONDS)).isTrue();

    BlockingClientCall<Frame, Frame> other = open();
    other.write(Frames.pack(3, ENTRIES));
    assertThat(other.read(30, SECONDS).getId()).isEqualTo(3);

    released.countDown();
    assertThat(slow.read(30, SECONDS).getId()).isEqualTo(1);
    assertThat(slow.read(30, SECONDS).getId()).isEqualTo(2);
  }

  @Test
  void entriesNeedNoOtherThread() throws Exception {
    threads.shutdown();
    BlockingClientCall<Frame, Frame> stream = open();
    stream.write(Frames.pack(1, ENTRIES));

    assertThat(Frames.answer(stream.read(30, SECONDS))).isInstanceOf(Report.class);
  }

  @Test
  void aStreamGoesOnAfterADamagedFrame() throws Exception {
    BlockingClientCall<Frame, Frame> stream = open();
    stream.write(Frames.pack(1, ENTRIES).toBuilder().clearBodyCrc32C().build());
    stream.write(Frames.pack(2, ENTRIES));

    assertThat(Frames.answer(stream.read(30, SECONDS)).toString()).contains("wrong checksum");
    assertThat(Frames.answer(stream.read(30, SECONDS))).isInstanceOf(Report.class);
  }

  private BlockingClientCall<Frame, Frame> open() {
    return PeerGrpc.newBlockingV2Stub(channel).exchange();
  }

  private void handle(Message request, Consumer<Message> answer) {
    if (request instanceof Greeting) {
      greeted.countDown();
      Uninterruptibles.awaitUninterruptibly(released);
    }
    answer.accept(Report.getDefaultInstance());
  }
}
