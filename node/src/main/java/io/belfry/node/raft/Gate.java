package io.belfry.node.raft;

import com.alipay.sofa.jraft.core.NodeImpl;
import com.alipay.sofa.jraft.rpc.Connection;
import com.alipay.sofa.jraft.rpc.RpcContext;
import com.alipay.sofa.jraft.rpc.RpcRequestClosure;
import com.alipay.sofa.jraft.rpc.RpcRequests.AppendEntriesRequest;
import com.alipay.sofa.jraft.rpc.RpcRequests.InstallSnapshotRequest;
import com.alipay.sofa.jraft.rpc.RpcRequests.RequestVoteRequest;
import com.alipay.sofa.jraft.rpc.RpcRequests.RequestVoteResponse;
import com.alipay.sofa.jraft.rpc.RpcRequests.TimeoutNowRequest;
import com.google.protobuf.Message;
import io.belfry.node.raft.PeerProto.Greeting;
import io.belfry.node.raft.PeerProto.Report;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stands between JRaft and the other members, in both directions. It lets through only what the
 * {@link VoteGuard} allows, and nothing once the node has failed. Any thread may call it.
 */
final class Gate implements PeerServer.Handler, JraftRpcFactory.Sender {
  private static final Logger log = LoggerFactory.getLogger(Gate.class);

  private final NodeImpl node;
  private final Appends appends;
  private final VoteGuard guard;
  private final Peers peers;
  private final RosterFile roster;
  private final CatchUp catchUp;
  private final Failure failure;
  private final Supplier<Report> report;

  /** JRaft holds a thread for the whole download, and heartbeats must not wait behind it. */
  private final ExecutorService installs =
      Executors.newCachedThreadPool(Threads.named("belfry-snapshot-install"));

  Gate(
      NodeImpl node,
      Storage storage,
      VoteGuard guard,
      Peers peers,
      CatchUp catchUp,
      Failure failure,
      Supplier<Report> report) {
    this.node = node;
    this.appends = new Appends(node, storage);
    this.roster = storage.roster();
    this.catchUp = catchUp;
    this.guard = guard;
    this.peers = peers;
    this.failure = failure;
    this.report = report;
  }

  @Override
  public CompletableFuture<Message> send(String memberId, Message request, long timeoutMs) {
    // The one request without a frame is the read that JRaft forwards when this node does not lead.
    if (failure.raised()
        || Frames.kindOf(request).isEmpty()
        || catchUp.isCutOff(memberId)
        || (request instanceof RequestVoteRequest vote && !guard.mayBack(vote))) {
      return CompletableFuture.failedFuture(new IOException("this node may not send that now"));
    }
    return peers.send(memberId, request, timeoutMs);
  }

  @Override
  public void handle(Message request, Consumer<Message> answer) {
    RpcRequestClosure done = new RpcRequestClosure(new Answer(answer));
    respond(done, () -> failure.raised() ? Jraft.error("it has failed") : dispatch(request, done));
  }

  /** Returns the answer, or null if it is given later. */
  private @Nullable Message dispatch(Message request, RpcRequestClosure done) {
    if (request instanceof AppendEntriesRequest append && guard.mayFollow(append.getTerm())) {
      return appends.handle(append, done);
    }
    if (request instanceof Greeting greeting) {
      roster.learn(greeting.getRoster());
      return report.get();
    }
    if (request instanceof RequestVoteRequest vote && guard.mayBack(vote)) {
      return answerCandidate(vote);
    }
    if (request instanceof TimeoutNowRequest timeout && guard.mayElect()) {
      return node.handleTimeoutNowRequest(timeout, done);
    }
    if (request instanceof InstallSnapshotRequest install
        && guard.mayFollow(install.getTerm())
        && peers.has(Jraft.memberId(install.getServerId()))) {
      installs.execute(() -> respond(done, () -> node.handleInstallSnapshot(install, done)));
      return null;
    }
    return Jraft.error("it may have lost data, and is not ready for this");
  }

  private Message answerCandidate(RequestVoteRequest vote) {
    String candidate = Jraft.memberId(vote.getServerId());
    if (!roster.members().includes(candidate)) {
      return Jraft.error(candidate + " is not a member");
    }
    if (!vote.getPreVote()) {
      return node.handleRequestVoteRequest(vote);
    }
    if (node.isLeader(/* blocking= */ false)) {
      // JRaft would give way to a follower that had merely paused, on account of that very pause.
      return Jraft.error("it is the leader");
    }
    Message answer = node.handlePreVoteRequest(vote);
    // JRaft turns down a candidate that was added while this node was away, though it may be the
    // only one whose log can win. The guard has compared the logs, and a pre-vote promises nothing.
    if (answer instanceof RequestVoteResponse refusal
        && refusal.getTerm() <= vote.getTerm()
        && node.getLeaderId() == null
        && !node.getCurrentConf().contains(Jraft.peerId(candidate))) {
      return refusal.toBuilder().setGranted(true).build();
    }
    return answer;
  }

  private static void respond(RpcRequestClosure done, Supplier<@Nullable Message> handler) {
    try {
      Message answer = handler.get();
      if (answer != null) {
        done.sendResponse(answer);
      }
    } catch (RuntimeException e) {
      // JRaft throws at requests that meet its shutdown or the end of a snapshot's installation.
      log.debug("A member's request failed.", e);
      done.sendResponse(Jraft.error(e.toString()));
    }
  }

  void close() {
    Threads.stop(installs);
  }

  private record Answer(Consumer<Message> consumer) implements RpcContext {
    @Override
    public void sendResponse(Object response) {
      consumer.accept((Message) response);
    }

    @Override
    public Connection getConnection() {
      throw new UnsupportedOperationException();
    }

    @Override
    public String getRemoteAddress() {
      throw new UnsupportedOperationException();
    }
  }
}
