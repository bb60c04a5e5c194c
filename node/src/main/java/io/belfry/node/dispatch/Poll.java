package io.belfry.node.dispatch;

/**
 * A consumer's request for due jobs.
 *
 * @param maxJobs at least 1
 * @param waitMs zero for no wait
 * @param leaseMs zero for the queue's
 * @param requestId empty for none
 */
public record Poll(String queue, int maxJobs, long waitMs, long leaseMs, String requestId) {}
