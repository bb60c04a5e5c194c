package io.belfry.node.raft;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.alipay.sofa.jraft.entity.EnumOutter.EntryType;
import com.alipay.sofa.jraft.entity.RaftOutter.EntryMeta;
import com.alipay.sofa.jraft.rpc.RpcRequests.AppendEntriesRequest;
import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.UnsafeByteOperations;
import io.belfry.node.raft.PeerProto.Frame;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FramesTest {
  @ParameterizedTest
  @ValueSource(ints = {0, 1, 127, 128, 16_384, 3_000_000})
  void entriesArriveAsTheyWereSent(int bytes) throws InvalidProtocolBufferException {
    byte[] data = new byte[bytes];
    new Random(bytes).nextBytes(data);
    AppendEntriesRequest request = append(data);

    assertThat(Frames.request(overTheWire(Frames.pack(1, request)))).isEqualTo(request);
  }

  @Test
  void aHeartbeatArrivesWithoutData() throws InvalidProtocolBufferException {
    AppendEntriesRequest beat = append(new byte[0]).toBuilder().clearEntries().clearData().build();

    assertThat(Frames.request(overTheWire(Frames.pack(1, beat)))).isEqualTo(beat);
  }

  @Test
  void entriesThatChangeBeforeTheyAreSentAreRefused() throws InvalidProtocolBufferException {
    byte[] data = new byte[1_000];
    Frame frame = Frames.pack(1, append(data));
    data[500] = 1;
    Frame received = overTheWire(frame);

    assertThatThrownBy(() -> Frames.request(received)).hasMessageContaining("wrong checksum");
  }

  /** Its many entries make the fields before the data longer than a small buffer. */
  private static AppendEntriesRequest append(byte[] data) {
    ByteString wrapped = UnsafeByteOperations.unsafeWrap(data);
    AppendEntriesRequest.Builder request =
        AppendEntriesRequest.newBuilder()
            .setGroupId("g")
            .setServerId("a:1")
            .setPeerId("b:1")
            .setTerm(3)
            .setPrevLogTerm(2)
            .setPrevLogIndex(70)
            .setCommittedIndex(69)
            .setData(wrapped);
    for (int i = 0; i < 50; i++) {
      request.addEntries(EntryMeta.newBuilder().setTerm(3).setType(EntryType.ENTRY_TYPE_DATA));
    }
    return request.build();
  }

  private static Frame overTheWire(Frame frame) throws InvalidProtocolBufferException {
    return Frame.parseFrom(frame.toByteArray());
  }
}
