package io.belfry.jepsen.history;

/**
 * A node's process ended although nobody had told it to.
 *
 * @param damaged whether a fault had damaged or filled its disk
 * @param lastWords the errors at the end of its log
 */
public record NodeExit(String node, long timeUs, int status, boolean damaged, String lastWords) {}
