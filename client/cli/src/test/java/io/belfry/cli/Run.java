package io.belfry.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.time.ZoneId;
import java.util.Map;
import java.util.stream.Stream;

/** One run of the command in this JVM, on a machine whose zone is Berlin. */
final class Run {
  private static final ObjectMapper MAPPER = new ObjectMapper();

  private final String servers;
  private final String[] args;
  private final ByteArrayOutputStream out = new ByteArrayOutputStream();
  private final ByteArrayOutputStream err = new ByteArrayOutputStream();
  private OutputStream destination = out;
  private byte[] input = {};
  private boolean terminal;

  /** Takes the words of a line, and then arguments that may hold spaces. */
  Run(String servers, String line, String... more) {
    this.servers = servers;
    this.args =
        Stream.concat(Stream.of(line.split(" ", -1)), Stream.of(more)).toArray(String[]::new);
  }

  Run withInput(byte[] bytes) {
    input = bytes;
    return this;
  }

  Run onTerminal() {
    terminal = true;
    return this;
  }

  Run into(OutputStream stream) {
    destination = stream;
    return this;
  }

  Run exits(int code) {
    Shell shell =
        new Shell(
            new ByteArrayInputStream(input),
            destination,
            new PrintStream(err, true, UTF_8),
            terminal,
            terminal,
            Map.of("BELFRY_SERVERS", servers),
            ZoneId.of("Europe/Berlin"));
    assertThat(Main.run(shell, args).code).as("%s%s", out(), err()).isEqualTo(code);
    return this;
  }

  Run ok() {
    return exits(0);
  }

  byte[] bytes() {
    return out.toByteArray();
  }

  String out() {
    return out.toString(UTF_8);
  }

  String err() {
    return err.toString(UTF_8);
  }

  JsonNode json() {
    try {
      return MAPPER.readTree(bytes());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
