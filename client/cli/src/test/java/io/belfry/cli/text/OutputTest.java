package io.belfry.cli.text;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class OutputTest {
  @Test
  void columnsLineUpUnderWideAndCombiningCharacters() {
    List<String> lines = new ArrayList<>();
    Table table = Table.headed(lines::add, "ID", "N");
    table.add(List.of("订单🔔", 1));
    table.add(List.of("e\u0301", 2));
    table.add(List.of("a\nb", 3));
    table.flush();
    assertThat(lines).containsExactly("ID      N", "订单🔔  1", "e\u0301       2", "a\\nb    3");
  }

  @Test
  void whatCouldSteerATerminalIsEscaped() {
    String text = "a\033[2J\u009b\r\u202e\177\tb\n";
    assertThat(SafeText.block(text)).isEqualTo("a\\x1b[2J\\u009b\\r\\u202e\\x7f\tb\n");
    assertThat(SafeText.block(new byte[] {'a', (byte) 0xff, (byte) 0xe4})).isEqualTo("a\\xff\\xe4");
    assertThat(Json.format(text)).isEqualTo("\"a\\u001B[2J\\u009b\\r\\u202e\\u007f\\tb\\n\"");
  }
}
