package io.belfry.node.raft;

import com.alipay.sofa.jraft.core.NodeImpl;
import com.alipay.sofa.jraft.entity.LogId;
import com.alipay.sofa.jraft.entity.RaftOutter.EntryMeta;
import com.alipay.sofa.jraft.rpc.RpcRequestClosure;
import com.alipay.sofa.jraft.rpc.RpcRequests.AppendEntriesRequest;
import com.alipay.sofa.jraft.rpc.RpcRequests.AppendEntriesResponse;
import com.google.protobuf.Message;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gives JRaft the leader's entries, past two places where it would refuse them for ever. */
final class Appends {
  private final NodeImpl node;
  private final Storage storage;

  Appends(NodeImpl node, Storage storage) {
    this.node = node;
    this.storage = storage;
  }

  /** Returns the answer, or null if it is given later. */
  @Nullable Message handle(AppendEntriesRequest request, RpcRequestClosure done) {
    if (request.getEntriesCount() > 0) {
      JraftLogMemory.relieve(node, storage.log().lastAppended());
    }
    Message answer = node.handleAppendEntriesRequest(request, done);
    LogId snapshot = storage.snapshots().lastId();
    // A new leader may send what an old leader's snapshot has just replaced. JRaft can then check
    // no match, but a snapshot holds only committed entries, and those match every later leader's.
    if (answer instanceof AppendEntriesResponse refusal
        && !refusal.getSuccess()
        && refusal.getTerm() == request.getTerm()
        && request.getPrevLogIndex() < snapshot.getIndex()) {
      return request.getPrevLogIndex() + request.getEntriesCount() <= snapshot.getIndex()
          ? refusal.toBuilder().setSuccess(true).build()
          : node.handleAppendEntriesRequest(after(snapshot, request), done);
    }
    return answer;
  }

  private static AppendEntriesRequest after(LogId snapshot, AppendEntriesRequest request) {
    List<EntryMeta> entries = request.getEntriesList();
    int covered = Math.toIntExact(snapshot.getIndex() - request.getPrevLogIndex());
    long coveredBytes = entries.subList(0, covered).stream().mapToLong(EntryMeta::getDataLen).sum();
    return request.toBuilder()
        .setPrevLogIndex(snapshot.getIndex())
        .setPrevLogTerm(snapshot.getTerm())
        .clearEntries()
        .addAllEntries(entries.subList(covered, entries.size()))
        .setData(request.getData().substring(Math.toIntExact(coveredBytes)))
        .build();
  }
}
