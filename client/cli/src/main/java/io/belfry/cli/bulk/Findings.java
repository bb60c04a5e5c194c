package io.belfry.cli.bulk;

import static io.belfry.cli.text.SafeText.quote;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;

/** What reading a file turned up. It counts every problem, and keeps the first few. */
public final class Findings {
  private static final int MAX_KEPT = 20;

  private final TreeMap<Long, String> problems = new TreeMap<>();
  private final Set<String> notes = new LinkedHashSet<>();
  private long problemCount;
  long jobs;

  Findings() {}

  /** The number of good rows. */
  public long jobs() {
    return jobs;
  }

  /** The number of problems, each of which is a reason to refuse the file. */
  public long problemCount() {
    return problemCount;
  }

  /** The first problems, each with its line and its cause. */
  public List<String> problems() {
    return problems.entrySet().stream()
        .map(problem -> "line " + problem.getKey() + ": " + problem.getValue())
        .toList();
  }

  /** What was passed over, and the user should know about. */
  public List<String> notes() {
    return List.copyOf(notes);
  }

  void problem(long line, String cause) {
    problemCount++;
    problems.putIfAbsent(line, cause);
    if (problems.size() > MAX_KEPT) {
      problems.pollLastEntry();
    }
  }

  void note(String note) {
    if (notes.size() < MAX_KEPT) {
      notes.add(note);
    }
  }

  void unknownField(String name) {
    note("ignoring " + quote(name) + ", which is not a field of a job");
  }
}
