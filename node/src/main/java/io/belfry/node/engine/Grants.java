package io.belfry.node.engine;

import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import com.google.protobuf.ByteString;
import io.belfry.node.model.Claim;
import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Leased;
import java.util.ArrayList;
import java.util.List;

/** The leases that one command granted, in the brief form in which they are remembered. */
final class Grants {
  /** No id holds a control character. */
  private static final String SEPARATOR = "\n";

  private Grants() {}

  /** Packs jobs that are given in the order in which they were leased. */
  static Leased.Builder pack(List<JobRecord> leased) {
    String ids = String.join(SEPARATOR, Lists.transform(leased, JobRecord::getId));
    return Leased.newBuilder()
        .setIds(ByteString.copyFromUtf8(ids))
        .setFirstFence(leased.isEmpty() ? 0 : leased.get(0).getFence());
  }

  static List<Claim> unpack(Leased leased) {
    List<Claim> claims = new ArrayList<>();
    for (String id : Splitter.on(SEPARATOR).split(leased.getIds().toStringUtf8())) {
      claims.add(
          Claim.newBuilder().setId(id).setFence(leased.getFirstFence() + claims.size()).build());
    }
    return claims;
  }
}
