package io.belfry.node.raft;

import static io.belfry.node.raft.PeerProto.Standing.STANDING_ASKING;
import static io.belfry.node.raft.PeerProto.Standing.STANDING_CATCHING_UP;
import static io.belfry.node.raft.PeerProto.Standing.STANDING_VOTING;
import static org.assertj.core.api.Assertions.assertThat;

import com.alipay.sofa.jraft.rpc.RpcRequests.RequestVoteRequest;
import io.belfry.node.model.Roster;
import io.belfry.node.raft.PeerProto.Report;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class VoteGuardTest {
  @TempDir Path directory;
  private Storage storage;
  private VoteGuard guard;

  private void start(int members) throws IOException {
    if (storage != null) {
      storage.close();
    }
    RaftSettings settings = StorageTest.settings(directory, members);
    storage = new Storage(settings, new Failure(error -> {}));
    guard = new VoteGuard(settings, storage);
  }

  @AfterEach
  void close() throws IOException {
    storage.close();
  }

  private void hear(String member, Report.Builder report) {
    guard.heard(member, report.build());
    guard.advance();
  }

  private static Report.Builder voter(long term, long lastIndex) {
    return Report.newBuilder()
        .setStanding(STANDING_VOTING)
        .setTerm(term)
        .setLastTerm(term)
        .setLastIndex(lastIndex);
  }

  private boolean backs(long term, long lastTerm, long lastIndex) {
    return guard.mayBack(
        RequestVoteRequest.newBuilder()
            .setTerm(term)
            .setLastLogTerm(lastTerm)
            .setLastLogIndex(lastIndex)
            .buildPartial());
  }

  private void receive(long index, long term) {
    storage.log().appendEntry(StorageTest.entry(index, term, 1));
    guard.advance();
  }

  @Test
  void aClusterIsNewOnlyIfAllAnswer() throws IOException {
    start(3);
    hear("n2", Report.newBuilder());
    assertThat(guard.problem()).get().asString().contains("until it hears from n3");
    assertThat(guard.mayFollow(1)).isFalse();

    hear("n3", Report.newBuilder());
    assertThat(backs(1, 0, 0)).isTrue();
  }

  @Test
  void membersThatLostTheirDataDoNotFoundANewCluster() throws IOException {
    start(3);
    hear("n2", Report.newBuilder());
    hear("n3", Report.newBuilder().setLostData(true));

    assertThat(guard.standing()).isEqualTo(STANDING_ASKING);
    assertThat(guard.problem()).get().asString().contains("too few of the other members");
  }

  @Test
  void aWipedNodeOfFiveNeedsThreeAnswersFromMembersThatRemember() throws IOException {
    start(5);
    hear("n2", voter(3, 9));
    hear("n3", voter(4, 9));
    hear("n4", Report.newBuilder());
    assertThat(guard.standing()).isEqualTo(STANDING_ASKING);

    hear("n5", voter(3, 9));
    assertThat(guard.standing()).isEqualTo(STANDING_CATCHING_UP);
    assertThat(guard.mayFollow(3)).isFalse();
    assertThat(guard.mayFollow(4)).isTrue();
  }

  @Test
  void aWipedNodeAlsoMeetsEveryMajorityOfVotersThatItsRosterLacks() throws IOException {
    start(3);
    hear("n2", voter(3, 8).addAllVoters(List.of("n1", "n2", "n3")));
    hear("n3", voter(3, 9).addAllVoters(List.of("n1", "n2", "n3", "n4", "n5")));

    assertThat(guard.standing()).isEqualTo(STANDING_ASKING);
  }

  @Test
  void anOldRosterThatNamesOnlyAWipedNodeDoesNotLetItVote() throws IOException {
    start(3);
    storage
        .roster()
        .learn(
            Roster.newBuilder()
                .setOrigin(1)
                .setIndex(5)
                .addSeats(Members.seatOf(new Member("n1", "a:1", "a:2"), /* joining= */ false))
                .build());
    guard.advance();

    assertThat(guard.standing()).isEqualTo(STANDING_ASKING);
  }

  @Test
  void aWipedNodeVotesOnlyOnceItHasTheLeadersLogEvenAcrossARestart() throws IOException {
    start(3);
    hear("n2", voter(4, 3).setLeading(true));
    hear("n3", voter(4, 1));
    receive(1, 4);

    start(3);
    hear("n3", voter(4, 1));
    receive(2, 4);
    assertThat(backs(5, 4, 9)).isFalse();
    hear("n2", voter(4, 3).setLeading(true));
    assertThat(backs(5, 4, 9)).isFalse();

    receive(3, 4);
    assertThat(backs(5, 4, 9)).isTrue();
    assertThat(backs(4, 4, 9)).as("it may have voted in term 4 before").isFalse();
  }

  @Test
  void noCandidateIsBackedWhoseLogIsShorterThanWhatIsOnDisk() throws IOException {
    start(3);
    hear("n2", voter(4, 2).setLeading(true));
    hear("n3", voter(4, 1));
    receive(1, 4);
    receive(2, 4);

    assertThat(backs(5, 4, 1)).isFalse();
    assertThat(backs(5, 4, 2)).isTrue();
  }

  @Test
  void afterATornWriteOnlyTheLongestLogIsBackedAtFirst() throws IOException {
    start(3);
    hear("n2", Report.newBuilder());
    hear("n3", Report.newBuilder());
    receive(1, 1);
    storage.close();
    Files.write(Damage.find(directory, ".log"), new byte[] {0, 0, 1}, StandardOpenOption.APPEND);

    start(3);
    hear("n2", voter(1, 1));
    assertThat(backs(2, 1, 1)).isFalse();
    hear("n3", voter(1, 2));
    assertThat(backs(2, 1, 1)).isFalse();
    assertThat(backs(2, 1, 2)).isTrue();
  }
}
