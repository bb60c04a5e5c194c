package io.belfry.node.store;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * The column families, and how each is read. Numbers in keys are big-endian, and {@code queue} is
 * the queue's eight-byte number.
 */
enum Table {
  /** {@code 'c'} to the counters, and {@code 'q', name} to each queue. Read once, at opening. */
  CATALOG("default", false),
  /** {@code queue, id} to an unfinished job. */
  IDS("ids", true),
  /** {@code queue, lane, time, sequence} to the same job, so that a page is one scan. */
  TIMES("times", false),
  /** {@code queue, serial, slot} to a payload, notes or a part. Written in key order. */
  BODIES("bodies", false),
  /** {@code queue, generation, id} to a finished job. */
  FINISHED("finished", true),
  /** {@code generation, operation, queue name, request id} to a first answer. */
  REQUESTS("requests", true);

  private final String familyName;
  private final boolean oftenMissed;

  Table(String familyName, boolean oftenMissed) {
    this.familyName = familyName;
    this.oftenMissed = oftenMissed;
  }

  byte[] familyName() {
    return familyName.getBytes(UTF_8);
  }

  /** Whether most look-ups are for absent keys, which is what a Bloom filter speeds up. */
  boolean oftenMissed() {
    return oftenMissed;
  }
}
