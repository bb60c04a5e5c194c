package io.belfry.node.raft;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;

import com.alipay.sofa.jraft.rpc.RpcRequests.AppendEntriesRequest;
import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import io.belfry.node.raft.PeerProto.Frame;
import io.belfry.node.raft.PeerProto.Greeting;
import io.belfry.node.raft.PeerProto.Report;
import io.grpc.ManagedChannel;
import io.grpc.stub.BlockingClientCall;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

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
  private final List<String> handlingThreads = new CopyOnWriteArrayList<>();
  private Storage storage;
  private PeerServer server;
  private ManagedChannel channel;

  @BeforeEach
  void start(@TempDir Path directory) throws IOException {
    TestCluster.Node node = new TestCluster(directory, 1, TestCluster.TUNING).nodes.get(0);
    Failure failure = new Failure(node.fatal::add);
    storage = new Storage(node.settings(), failure);
    PeerIdentity identity = new PeerIdentity(node.settings(), storage.roster());
    SnapshotUpload snapshots = new SnapshotUpload(storage.snapshots(), failure);
    server = new PeerServer(node.settings(), identity, this::handle, snapshots, List.of());
    channel = PeerLink.openChannel(node.member(), identity, PeerSecurity.PLAINTEXT);
  }

  @AfterEach
  void stop() throws IOException {
    released.countDown();
    channel.shutdownNow();
    server.close();
    server.releaseThreads();
    storage.close();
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
  void entriesAreHandledOnTheNetworkThread() throws Exception {
    BlockingClientCall<Frame, Frame> stream = open();
    stream.write(Frames.pack(1, ENTRIES));

    assertThat(Frames.answer(stream.read(30, SECONDS))).isInstanceOf(Report.class);
    assertThat(handlingThreads).singleElement(STRING).startsWith("belfry-peer-net");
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
    handlingThreads.add(Thread.currentThread().getName());
    if (request instanceof Greeting) {
      greeted.countDown();
      Uninterruptibles.awaitUninterruptibly(released);
    }
    answer.accept(Report.getDefaultInstance());
  }
}
