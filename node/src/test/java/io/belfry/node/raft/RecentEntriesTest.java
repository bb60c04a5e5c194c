package io.belfry.node.raft;

import static org.assertj.core.api.Assertions.assertThat;

import com.alipay.sofa.jraft.entity.EnumOutter.EntryType;
import com.alipay.sofa.jraft.entity.LogEntry;
import com.alipay.sofa.jraft.entity.LogId;
import java.nio.ByteBuffer;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecentEntriesTest {
  private static final int ENTRIES = 200;

  @ParameterizedTest
  @CsvSource({"100, 128", "1000000, 2", "5000000, 1"})
  void itKeepsTheNewestWithinACountAndASize(int entryBytes, int kept) {
    RecentEntries recent = new RecentEntries();
    ByteBuffer data = ByteBuffer.allocate(entryBytes);
    for (int index = 1; index <= ENTRIES; index++) {
      LogEntry entry = new LogEntry(EntryType.ENTRY_TYPE_DATA);
      entry.setId(new LogId(index, 1));
      entry.setData(data);
      recent.add(entry);
    }

    assertThat(LongStream.rangeClosed(1, ENTRIES).filter(index -> recent.get(index) != null))
        .hasSize(kept)
        .startsWith(ENTRIES - kept + 1L);
  }
}
