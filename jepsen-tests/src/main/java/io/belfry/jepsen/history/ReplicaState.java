package io.belfry.jepsen.history;

/** A node's state at the end of a round. The digest is empty if it could not be read. */
public record ReplicaState(String node, long appliedIndex, String digest) {}
