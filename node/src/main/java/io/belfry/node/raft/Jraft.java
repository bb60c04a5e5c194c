package io.belfry.node.raft;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.alipay.sofa.jraft.NodeManager;
import com.alipay.sofa.jraft.StateMachine;
import com.alipay.sofa.jraft.conf.Configuration;
import com.alipay.sofa.jraft.core.DefaultJRaftServiceFactory;
import com.alipay.sofa.jraft.core.ElectionPriority;
import com.alipay.sofa.jraft.core.NodeImpl;
import com.alipay.sofa.jraft.entity.PeerId;
import com.alipay.sofa.jraft.error.RaftError;
import com.alipay.sofa.jraft.option.NodeOptions;
import com.alipay.sofa.jraft.option.RaftOptions;
import com.alipay.sofa.jraft.option.ReadOnlyOption;
import com.alipay.sofa.jraft.rpc.RpcRequests.ErrorResponse;
import com.alipay.sofa.jraft.storage.LogStorage;
import com.alipay.sofa.jraft.storage.RaftMetaStorage;
import com.alipay.sofa.jraft.storage.SnapshotStorage;
import com.alipay.sofa.jraft.util.Endpoint;
import com.alipay.sofa.jraft.util.concurrent.DefaultFixedThreadsExecutorGroup;
import com.google.common.util.concurrent.Uninterruptibles;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One JRaft node: how it is set up, started and stopped, and how it names members. */
final class Jraft {
  private static final Logger log = LoggerFactory.getLogger(Jraft.class);

  /** JRaft keeps a table of a JVM's nodes by group. Nothing else looks at the group's name. */
  private static final AtomicLong GROUPS = new AtomicLong();

  /** One for each follower in a cluster of five. Each starts only when it is first needed. */
  private static final int ANSWER_THREADS = 4;

  static final int HEARTBEATS_PER_TIMEOUT = 4;

  /** Heartbeats are the largest part of what an idle leader costs. */
  private static final int RESTING_HEARTBEATS_PER_TIMEOUT = 3;

  private final RaftSettings settings;
  private final NodeImpl node;
  private final ExecutorService[] answerThreads;

  Jraft(RaftSettings settings) {
    JraftPools.acquire();
    JraftSignal.initializeNodeClass();
    this.settings = settings;
    this.node = new NodeImpl("belfry-" + GROUPS.incrementAndGet(), peerId(settings.nodeId()));
    this.answerThreads =
        Stream.generate(() -> Executors.newSingleThreadExecutor(Threads.named("belfry-replicate")))
            .limit(ANSWER_THREADS)
            .toArray(ExecutorService[]::new);
  }

  /** JRaft sees a member's id as its host, so that the log holds no address. */
  static PeerId peerId(String memberId) {
    return new PeerId(memberId, 1);
  }

  static String memberId(Endpoint endpoint) {
    return endpoint.getIp();
  }

  /** The id in the text form of a {@link PeerId}. */
  static String memberId(String peerId) {
    return peerId.substring(0, Math.max(0, peerId.indexOf(':')));
  }

  /** An answer that refuses a request, after which the sender tries again. */
  static ErrorResponse error(String message) {
    return ErrorResponse.newBuilder()
        .setErrorCode(RaftError.EAGAIN.getNumber())
        .setErrorMsg(message)
        .build();
  }

  NodeImpl node() {
    return node;
  }

  /** Loads the latest snapshot and starts to follow. Returns false if that fails. */
  boolean start(
      Storage storage,
      SnapshotStorage snapshots,
      StateMachine stateMachine,
      JraftRpcFactory.Sender sender,
      CatchUp catchUp) {
    NodeOptions options = new JraftRpcFactory.Options(sender, catchUp::marginEntries);
    options.setFsm(stateMachine);
    // Only the founders of a cluster have a configuration before they have a log.
    List<Member> founders = storage.roster().settingsSuffice() ? settings.members() : List.of();
    options.setInitialConf(
        new Configuration(founders.stream().map(it -> peerId(it.id())).toList()));
    options.setServiceFactory(new Stores(storage, snapshots));
    // The stores are open already, but JRaft takes a blank path to mean that there is none.
    options.setSnapshotUri(settings.directory().toString());
    options.setSnapshotIntervalSecs(0);
    options.setAppendEntriesExecutors(new DefaultFixedThreadsExecutorGroup(answerThreads));
    options.setRpcProcessorThreadPoolSize(6);
    // A link fails its requests when it goes silent. A shorter limit would resend a large entry
    // over a slow link for ever, or abandon a large snapshot.
    options.setRpcDefaultTimeout((int) SECONDS.toMillis(120));
    options.setRpcInstallSnapshotTimeout(Integer.MAX_VALUE);

    int electionTimeoutMs = Math.toIntExact(settings.tuning().electionTimeout().toMillis());
    options.setElectionTimeoutMs(electionTimeoutMs);
    RaftOptions raft = options.getRaftOptions();
    raft.setMaxElectionDelayMs(Math.max(1, electionTimeoutMs / 2));
    raft.setElectionHeartbeatFactor(HEARTBEATS_PER_TIMEOUT);
    raft.setReadOnlyOptions(ReadOnlyOption.ReadOnlySafe);
    raft.setMaxLogsInMemoryBytes(32L << 20);
    raft.setMaxReplicatorInflightMsgs(4);
    raft.setDisruptorBufferSize(4_096);
    // Segments and frames carry CRC-32C, which the processor computes. JRaft's CRC-64 goes byte by
    // byte, and over the whole last entry for each heartbeat.
    raft.setEnableLogEntryChecksum(false);

    NodeManager.getInstance().addAddress(node.getServerId().getEndpoint());
    if (!node.init(options)) {
      return false;
    }
    paceHeartbeats(/* resting= */ false);
    return true;
  }

  void paceHeartbeats(boolean resting) {
    int beats = resting ? RESTING_HEARTBEATS_PER_TIMEOUT : HEARTBEATS_PER_TIMEOUT;
    ((BeatScheduler) node.getTimerManager())
        .beatEvery(settings.tuning().electionTimeout().dividedBy(beats));
  }

  /** The members according to the log, in order. */
  List<String> memberIds() {
    return node.getCurrentConf().listPeers().stream()
        .map(peer -> memberId(peer.getEndpoint()))
        .sorted()
        .toList();
  }

  /**
   * Turns the election timer's effect on or off. A node that counts as the sole voter asks nobody,
   * and would otherwise raise its term at each time-out.
   */
  void allowElections(boolean allowed) {
    int priority = allowed ? ElectionPriority.Disabled : ElectionPriority.NotElected;
    if (node.getServerId().getPriority() != priority) {
      node.getServerId().setPriority(priority);
    }
  }

  /** Stops the node's own threads. */
  void stop() {
    CountDownLatch stopped = new CountDownLatch(1);
    if (node.getOptions() == null) {
      node.shutdown();
    } else {
      node.shutdown(status -> stopped.countDown());
      if (!Uninterruptibles.awaitUninterruptibly(stopped, 30, SECONDS)) {
        log.warn("The Raft node did not stop within 30 s.");
      }
    }
  }

  /** Lets go of the threads that serve the node's answers, once no more can arrive. */
  void releaseThreads() {
    for (ExecutorService executor : answerThreads) {
      Threads.stop(executor);
    }
    JraftPools.release();
  }

  private static final class Stores extends DefaultJRaftServiceFactory {
    private final Storage storage;
    private final SnapshotStorage snapshots;

    Stores(Storage storage, SnapshotStorage snapshots) {
      this.storage = storage;
      this.snapshots = snapshots;
    }

    @Override
    public LogStorage createLogStorage(String uri, RaftOptions options) {
      return storage.log();
    }

    @Override
    public RaftMetaStorage createRaftMetaStorage(String uri, RaftOptions options) {
      return storage.vote();
    }

    @Override
    public SnapshotStorage createSnapshotStorage(NodeOptions options) {
      return snapshots;
    }
  }
}
