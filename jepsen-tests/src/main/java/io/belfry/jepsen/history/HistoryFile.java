package io.belfry.jepsen.history;

import static java.lang.Boolean.parseBoolean;
import static java.lang.Integer.parseInt;
import static java.lang.Long.parseLong;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.Message;
import com.google.protobuf.TextFormat;
import io.grpc.Status;
import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * A history as gzipped lines of tab-separated fields, with messages in protobuf's text format, so
 * that zgrep finds all calls on a job.
 */
public final class HistoryFile {
  private HistoryFile() {}

  public static void write(History history, Path file) throws IOException {
    try (Writer out =
        new BufferedWriter(
            new OutputStreamWriter(new GZIPOutputStream(Files.newOutputStream(file)), UTF_8))) {
      line(out, "round", history.clock().originMs(), history.drainedUs());
      for (ClusterClock.Step step : history.clock().steps()) {
        line(out, "step", step.startUs(), step.endUs(), step.offsetMs());
      }
      for (FaultSpan f : history.faults()) {
        line(out, "fault", f.name(), f.startUs(), f.endUs(), f.bit(), f.evidence());
      }
      for (NodeExit e : history.exits()) {
        line(out, "exit", e.node(), e.timeUs(), e.status(), e.damaged(), e.lastWords());
      }
      for (ReplicaState replica : history.replicas()) {
        line(out, "replica", replica.node(), replica.appliedIndex(), replica.digest());
      }
      for (Call c : history.calls()) {
        line(
            out,
            "call",
            c.client(),
            c.startUs(),
            c.endUs(),
            c.tries(),
            c.method(),
            text(c.request()),
            c.code(),
            text(c.response()));
      }
    }
  }

  public static History read(Path file) throws IOException {
    long originMs = 0;
    long drainedUs = 0;
    List<ClusterClock.Step> steps = new ArrayList<>();
    List<Call> calls = new ArrayList<>();
    List<FaultSpan> faults = new ArrayList<>();
    List<NodeExit> exits = new ArrayList<>();
    List<ReplicaState> replicas = new ArrayList<>();
    try (BufferedReader in =
        new BufferedReader(
            new InputStreamReader(new GZIPInputStream(Files.newInputStream(file)), UTF_8))) {
      for (String line = in.readLine(); line != null; line = in.readLine()) {
        String[] f = line.split("\t", -1);
        switch (f[0]) {
          case "round" -> {
            originMs = parseLong(f[1]);
            drainedUs = parseLong(f[2]);
          }
          case "step" ->
              steps.add(new ClusterClock.Step(parseLong(f[1]), parseLong(f[2]), parseLong(f[3])));
          case "fault" ->
              faults.add(
                  new FaultSpan(f[1], parseLong(f[2]), parseLong(f[3]), parseBoolean(f[4]), f[5]));
          case "exit" ->
              exits.add(
                  new NodeExit(f[1], parseLong(f[2]), parseInt(f[3]), parseBoolean(f[4]), f[5]));
          case "replica" -> replicas.add(new ReplicaState(f[1], parseLong(f[2]), f[3]));
          case "call" -> calls.add(call(f));
          default -> throw new IOException(file + " is not a history: a line starts with " + f[0]);
        }
      }
    }
    return new History(
        new ClusterClock(originMs, steps), calls, faults, exits, replicas, drainedUs);
  }

  /** A message on one line, or nothing for none. */
  public static String text(@Nullable Message message) {
    return message == null ? "" : TextFormat.shortDebugString(message);
  }

  private static Call call(String[] f) throws IOException {
    Status.Code code = Status.Code.valueOf(f[7]);
    return new Call(
        f[1],
        parseLong(f[2]),
        parseLong(f[3]),
        parseInt(f[4]),
        parse(f[5] + "Request", f[6]),
        code,
        code == Status.Code.OK ? parse(f[5] + "Response", f[8]) : null);
  }

  private static Message parse(String type, String text) throws IOException {
    try {
      return TextFormat.parse(
          text, Class.forName("io.belfry.v1." + type).asSubclass(Message.class));
    } catch (ClassNotFoundException e) {
      throw new IOException("the contract has no " + type, e);
    }
  }

  private static void line(Writer out, String kind, Object... fields) throws IOException {
    out.write(kind);
    for (Object field : fields) {
      out.write('\t');
      out.write(field.toString().replace('\t', ' ').replace('\n', ' ').replace('\r', ' '));
    }
    out.write('\n');
  }
}
