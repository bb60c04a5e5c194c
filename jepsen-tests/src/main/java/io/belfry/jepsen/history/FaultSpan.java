package io.belfry.jepsen.history;

/**
 * One fault, from its start until it was healed.
 *
 * @param bit whether it was seen to have its effect
 * @param evidence what was seen, or what was waited for in vain
 */
public record FaultSpan(String name, long startUs, long endUs, boolean bit, String evidence) {}
