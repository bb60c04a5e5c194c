package io.belfry.node.raft;

import static org.assertj.core.api.Assertions.assertThat;

import com.alipay.sofa.jraft.entity.EnumOutter.EntryType;
import com.alipay.sofa.jraft.entity.RaftOutter.EntryMeta;
import com.alipay.sofa.jraft.rpc.InvokeCallback;
import com.alipay.sofa.jraft.rpc.RpcClient;
import com.alipay.sofa.jraft.rpc.RpcRequests.AppendEntriesRequest;
import com.alipay.sofa.jraft.rpc.RpcRequests.AppendEntriesResponse;
import com.google.protobuf.Message;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which answers JRaft gets on the thread that brings them. */
class JraftRpcFactoryTest implements InvokeCallback {
  private final List<Object> answers = new ArrayList<>();
  private final List<Runnable> handedOver = new ArrayList<>();

  @ParameterizedTest
  @CsvSource({
    "1, 11, true, 19, true",
    "1, 11, true, 20, false",
    "1, 11, false, 0, false",
    "1, 12, true, 0, false",
    "0, 10, true, 0, false"
  })
  void onlyAPromptSuccessOfALevelMemberIsRoutine(
      int entries, long committed, boolean success, long tookMs, boolean isRoutine) {
    assertThat(
            JraftRpcFactory.isRoutine(
                append(entries, committed), answer(success), tookMs * 1_000_000))
        .isEqualTo(isRoutine);
  }

  @Test
  void anAnswerThatComesDuringTheSendIsHandedOver() throws Exception {
    RpcClient client = new JraftRpcFactory().createRpcClient(null);
    CompletableFuture<Message> done = CompletableFuture.completedFuture(answer(true));
    client.init(new JraftRpcFactory.Options((member, request, timeoutMs) -> done, () -> 0));

    client.invokeAsync(Jraft.peerId("b").getEndpoint(), append(1, 10), null, this, 1_000);
    assertThat(answers).isEmpty();
    handedOver.forEach(Runnable::run);
    assertThat(answers).containsExactly(answer(true));
  }

  @Override
  public void complete(Object result, Throwable error) {
    answers.add(result);
  }

  @Override
  public Executor executor() {
    return handedOver::add;
  }

  private static AppendEntriesRequest append(int entries, long committedIndex) {
    var request =
        AppendEntriesRequest.newBuilder().setPrevLogIndex(10).setCommittedIndex(committedIndex);
    for (int i = 0; i < entries; i++) {
      request.addEntries(EntryMeta.newBuilder().setTerm(1).setType(EntryType.ENTRY_TYPE_DATA));
    }
    return request.buildPartial();
  }

  private static Message answer(boolean success) {
    return AppendEntriesResponse.newBuilder().setTerm(1).setSuccess(success).build();
  }
}
