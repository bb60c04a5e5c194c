package io.belfry.jepsen.report;

import com.google.common.html.HtmlEscapers;
import com.google.errorprone.annotations.FormatMethod;
import java.util.Arrays;
import java.util.Locale;

/** Builds a page. Every value but a number is escaped, so payloads and log lines stay text. */
final class Html {
  private final StringBuilder page;

  Html(String head) {
    page = new StringBuilder(head);
  }

  @FormatMethod
  void add(String markup, Object... values) {
    Object[] escaped =
        Arrays.stream(values)
            .map(v -> v instanceof Number ? v : HtmlEscapers.htmlEscaper().escape(v.toString()))
            .toArray();
    page.append(String.format(Locale.ROOT, markup, escaped)).append('\n');
  }

  @Override
  public String toString() {
    return page.toString();
  }
}
