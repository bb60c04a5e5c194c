package io.belfry.node.raft;

import com.alipay.sofa.jraft.entity.PeerId;
import com.alipay.sofa.jraft.option.RaftMetaStorageOptions;
import com.alipay.sofa.jraft.storage.RaftMetaStorage;
import io.belfry.node.raft.PeerProto.VoteRecord;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;

/**
 * This node's term, vote and standing, in one synced and checksummed file. Any thread may call it.
 */
final class VoteFile implements RaftMetaStorage {
  private final Path path;
  private final Failure failure;
  private volatile VoteRecord record;
  private volatile BooleanSupplier mayStand = () -> true;

  static VoteRecord read(Path path) throws IOException {
    if (!Files.exists(path)) {
      throw new DamageException(path, "it is missing");
    }
    return Disk.unseal(Files.readAllBytes(path), VoteRecord.parser(), path);
  }

  static void write(Path path, VoteRecord record) throws IOException {
    Disk.replace(path, Disk.seal(record.toByteArray()));
  }

  /** Takes over a file that holds the given record. */
  VoteFile(Path path, VoteRecord record, Failure failure) {
    this.path = path;
    this.record = record;
    this.failure = failure;
  }

  /** Makes this node's own candidacies fail unless the condition holds. */
  void standOnlyIf(BooleanSupplier condition) {
    mayStand = condition;
  }

  VoteRecord get() {
    return record;
  }

  /** Changes the record once it is on disk, or stops the node and returns false. */
  synchronized boolean update(UnaryOperator<VoteRecord.Builder> change) {
    VoteRecord changed = change.apply(record.toBuilder()).build();
    try {
      write(path, changed);
    } catch (IOException e) {
      failure.raise("cannot write " + path, e);
      return false;
    }
    record = changed;
    return true;
  }

  @Override
  public long getTerm() {
    return record.getTerm();
  }

  @Override
  public PeerId getVotedFor() {
    String member = record.getVotedFor();
    return member.isEmpty() ? PeerId.emptyPeer() : Jraft.peerId(member);
  }

  @Override
  public boolean setTerm(long term) {
    return update(it -> it.setTerm(term));
  }

  @Override
  public boolean setVotedFor(PeerId peer) {
    return update(it -> it.setVotedFor(name(peer)));
  }

  @Override
  public boolean setTermAndVotedFor(long term, PeerId peer) {
    // JRaft names a member here only to vote for itself, and steps down if this fails. Nothing else
    // stops a node that has got back only as far as the time when it was the sole voter.
    return update(it -> it.setTerm(term).setVotedFor(name(peer)))
        && (peer.isEmpty() || mayStand.getAsBoolean());
  }

  private static String name(PeerId peer) {
    return peer.isEmpty() ? "" : Jraft.memberId(peer.getEndpoint());
  }

  @Override
  public boolean init(RaftMetaStorageOptions options) {
    return true;
  }

  @Override
  public void shutdown() {}
}
