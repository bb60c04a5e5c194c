package io.belfry.node.store;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * The column families, and how each is read. Numbers in keys are big-endian, and {@code queue} is
 * the queue's eight-byte number.
 */
enum Table {
  /**
   * {@code 'b', number} to each bundle, {@code 'c'} to the counters, and {@code 'q', name} to each
   * queue. Read once, at opening.
   */
  CATALOG(0, "default", false),
  /** {@code queue, id} to an unfinished job. */
  IDS(1, "ids", true),
  /** {@code queue, lane, time, sequence} to the same job, so that a page is one scan. */
  TIMES(2, "times", false),
  /** {@code queue, serial, slot} to a payload, notes or a part. Written in key order. */
  BODIES(3, "bodies", false),
  /** {@code queue, generation, id} to a finished job. */
  FINISHED(4, "finished", true),
  /** {@code generation, operation, queue name, request id} to a first answer. */
  REQUESTS(5, "requests", true),
  /** {@code generation, number} to a long first answer. Written in key order. */
  ANSWERS(6, "answers", false),
  /**
   * {@code bundle, page} to many rows on their way to {@link #FINISHED}. Written in key order, and
   * never removed by the row: a page counts only while the catalog has its bundle.
   */
  PAGES(7, "pages", false);

  private final byte code;
  private final String familyName;
  private final boolean oftenMissed;

  Table(int code, String familyName, boolean oftenMissed) {
    this.code = (byte) code;
    this.familyName = familyName;
    this.oftenMissed = oftenMissed;
  }

  static Table withCode(byte code) {
    for (Table table : values()) {
      if (table.code == code) {
        return table;
      }
    }
    throw new StoreException("a row is of table " + code + ", which this release does not know");
  }

  /** Names it in an {@link Overlay}. */
  byte code() {
    return code;
  }

  byte[] familyName() {
    return familyName.getBytes(UTF_8);
  }

  /** Whether most look-ups are for absent keys, which is what a Bloom filter speeds up. */
  boolean oftenMissed() {
    return oftenMissed;
  }
}
