package io.belfry.node.raft;

/**
 * A member of the cluster.
 *
 * @param id its stable name: ASCII letters, digits, dots, dashes and underscores
 * @param clientAddress the {@code host:port} that clients are told to use
 * @param peerAddress the {@code host:port} at which this node reaches its peer port
 */
public record Member(String id, String clientAddress, String peerAddress) {}
