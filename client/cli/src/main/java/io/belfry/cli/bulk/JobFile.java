package io.belfry.cli.bulk;

import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A CSV or JSON Lines file of jobs, told apart by their content. It is read twice, to check it and
 * then to store it, in memory that does not grow with its size.
 */
public final class JobFile implements Closeable {
  private static final int HEAD_CHARS = 64 << 10;
  private static final int MAX_IDS_IN_MEMORY = 50_000;
  private static final Pattern JSON_START =
      Pattern.compile("\\s*+($|((#|//).*+\\s*+){0,50}+(\\[\\s*+)?[{\\]])");

  /**
   * How to read a file.
   *
   * @param zone for times without an offset, which are refused if this is null
   * @param scratch a directory for temporary files
   */
  public record Options(Charset encoding, @Nullable ZoneId zone, Path scratch) {}

  private final FileChannel file;
  private final Options options;
  private final Instant now = Instant.now();

  private JobFile(FileChannel file, Options options) {
    this.file = file;
    this.options = options;
  }

  /** Opens a file, or copies it if it is a pipe. */
  public static JobFile open(Path path, Options options) throws IOException {
    if (Files.isRegularFile(path)) {
      return new JobFile(FileChannel.open(path), options);
    }
    try (InputStream in = Files.newInputStream(path)) {
      return copyOf(in, options);
    }
  }

  /** Copies a stream to a temporary file, so that it can be read twice. */
  public static JobFile copyOf(InputStream in, Options options) throws IOException {
    FileChannel copy = ScratchFile.create(options.scratch());
    try {
      in.transferTo(Channels.newOutputStream(copy));
    } catch (IOException e) {
      copy.close();
      throw e;
    }
    return new JobFile(copy, options);
  }

  /** Checks every row, and reports the number of good ones to {@code progress} as it goes. */
  public Findings check(LongConsumer progress) throws IOException {
    Findings findings = new Findings();
    try (var ids = new RepeatedIds(MAX_IDS_IN_MEMORY, options.scratch(), findings)) {
      Rows rows = rows(findings);
      for (Rows.Row row = rows.next(); row != null; row = rows.next()) {
        try {
          ids.add(JobRow.parse(row, options.zone(), now).id(), row.line());
          progress.accept(++findings.jobs);
        } catch (IllegalArgumentException e) {
          findings.problem(row.line(), String.valueOf(e.getMessage()));
        }
      }
      ids.finish();
    } catch (BadLineException e) {
      findings.problem(e.line, String.valueOf(e.getMessage()));
    }
    return findings;
  }

  /** Hands over the jobs of a file in which {@link #check} found no problem. */
  public void forEach(Consumer<FileJob> action) throws IOException {
    Rows rows = rows(new Findings());
    for (Rows.Row row = rows.next(); row != null; row = rows.next()) {
      FileJob job;
      try {
        job = JobRow.parse(row, options.zone(), now);
      } catch (IllegalArgumentException e) {
        throw new IOException("the file changed at line " + row.line() + " while it was read", e);
      }
      action.accept(job);
    }
  }

  @Override
  public void close() throws IOException {
    file.close();
  }

  private Rows rows(Findings findings) throws IOException {
    FileText text = new FileText(ScratchFile.fromStart(file), options.encoding());
    BufferedReader reader = new BufferedReader(text);
    String head = peek(reader);
    return JSON_START.matcher(head).lookingAt() && !head.startsWith("{\0")
        ? new JsonRows(text, reader, findings)
        : new CsvRows(text, reader, CsvHeader.find(head, findings));
  }

  private static String peek(BufferedReader reader) throws IOException {
    reader.mark(HEAD_CHARS + 1);
    StringBuilder head = new StringBuilder();
    int c;
    while (head.length() < HEAD_CHARS && (c = reader.read()) >= 0) {
      head.append((char) c);
    }
    reader.reset();
    return head.toString();
  }
}
