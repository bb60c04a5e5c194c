package io.belfry.cli;

/** The exit codes. Scripts rely on the numbers. */
enum Exit {
  OK(0, "Done."),
  FAILED(1, "Refused or failed, as for a job in the wrong state."),
  BAD_INPUT(2, "A bad argument or file. Nothing changed."),
  NOT_FOUND(3, "No such job or queue."),
  UNAVAILABLE(4, "The cluster is out of reach or out of room. The call changed nothing."),
  UNKNOWN(5, "No answer came. The change may or may not have been made.");

  final int code;
  final String meaning;

  Exit(int code, String meaning) {
    this.code = code;
    this.meaning = meaning;
  }
}
