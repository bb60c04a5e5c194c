package io.belfry.node.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.belfry.node.model.Lane;
import io.belfry.node.model.TimeKey;
import java.nio.ByteBuffer;

/**
 * The keys of each {@link Table}.
 *
 * <p>Say queue "orders" has the number 7, and its job "o-42" has serial and sequence 90 and is due
 * at time 5000. While the job waits it has three rows:
 *
 * <pre>
 *   ids     7, "o-42"              its record
 *   times   7, WAITING, 5000, 90   its record again
 *   bodies  7, 90, PAYLOAD         its payload
 * </pre>
 *
 * <p>A lease until 35000 rewrites the first and moves the second to {@code 7, LEASED, 35000, 90}.
 * The ack removes all three and adds {@code 7, generation, "o-42"} to the {@link FinishedRows}. A
 * job that is acked while it is still in the {@link WriteCache} only ever has that last row.
 */
final class Keys {
  static final int PAYLOAD_SLOT = 0;
  static final int NOTES_SLOT = 1;
  static final int FIRST_PART_SLOT = 2;

  private Keys() {}

  static byte[] id(long queue, String id) {
    byte[] name = id.getBytes(UTF_8);
    return ByteBuffer.allocate(8 + name.length).putLong(queue).put(name).array();
  }

  static byte[] time(long queue, Lane lane, TimeKey key) {
    return ByteBuffer.allocate(25)
        .putLong(queue)
        .put((byte) lane.getNumber())
        .putLong(key.timeMs() ^ Long.MIN_VALUE) // So that times before 1970 sort first.
        .putLong(key.sequence())
        .array();
  }

  static byte[] body(long queue, long serial, int slot) {
    return ByteBuffer.allocate(18).putLong(queue).putLong(serial).putShort((short) slot).array();
  }

  static byte[] finished(long queue, long generation, String id) {
    byte[] name = id.getBytes(UTF_8);
    return ByteBuffer.allocate(16 + name.length)
        .putLong(queue)
        .putLong(generation)
        .put(name)
        .array();
  }

  static long finishedGeneration(byte[] key) {
    return ByteBuffer.wrap(key).getLong(8);
  }

  static byte[] page(long bundle, int page) {
    return ByteBuffer.allocate(12).putLong(bundle).putInt(page).array();
  }

  static long pageBundle(byte[] key) {
    return ByteBuffer.wrap(key).getLong();
  }

  static byte[] request(long generation, int operation, String queue, String requestId) {
    byte[] queueName = queue.getBytes(UTF_8);
    byte[] name = requestId.getBytes(UTF_8);
    return ByteBuffer.allocate(10 + queueName.length + name.length)
        .putLong(generation)
        .put((byte) operation)
        .put((byte) queueName.length)
        .put(queueName)
        .put(name)
        .array();
  }

  static byte[] answer(long generation, long number) {
    return ByteBuffer.allocate(16).putLong(generation).putLong(number).array();
  }

  /** The keys that begin with the number of a queue, a generation of requests or a bundle. */
  static KeyRange under(long number) {
    return KeyRange.withPrefix(ByteBuffer.allocate(8).putLong(number).array());
  }

  static KeyRange bundles() {
    return KeyRange.withPrefix(new byte[] {'b'});
  }

  static byte[] bundle(long number) {
    return ByteBuffer.allocate(9).put((byte) 'b').putLong(number).array();
  }

  static long bundleNumber(byte[] key) {
    return ByteBuffer.wrap(key).getLong(1);
  }

  static byte[] counters() {
    return new byte[] {'c'};
  }

  static byte[] queue(String name) {
    return ("q" + name).getBytes(UTF_8);
  }

  static String queueName(byte[] key) {
    return new String(key, 1, key.length - 1, UTF_8);
  }

  /** Orders names as their keys are ordered. {@link String#compareTo} differs beyond U+FFFF. */
  static int compareNames(String left, String right) {
    int shared = Math.min(left.length(), right.length());
    for (int i = 0; i < shared; i++) {
      if (left.charAt(i) != right.charAt(i)) {
        return Integer.compare(left.codePointAt(i), right.codePointAt(i));
      }
    }
    return Integer.compare(left.length(), right.length());
  }
}
