package io.belfry.jepsen.model;

import com.google.protobuf.ByteString;
import java.util.HashMap;
import java.util.Map;

/**
 * What a gathered job has collected.
 *
 * @param closed whether it takes no more parts, whatever the clock says
 */
record Parts(Map<String, ByteString> received, int expected, boolean closed) {
  boolean complete() {
    return received.size() == expected;
  }

  Parts plus(String name, ByteString payload) {
    Map<String, ByteString> more = new HashMap<>(received);
    more.put(name, payload);
    return new Parts(Map.copyOf(more), expected, more.size() == expected);
  }

  Parts close() {
    return new Parts(received, expected, true);
  }
}
