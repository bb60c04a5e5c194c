package io.belfry.node.model;

import com.google.protobuf.InvalidProtocolBufferException;
import io.belfry.v1.Delivery;
import io.belfry.v1.ReceiveResponse;
import java.util.List;

/** Reads deliveries back, for the rare times that a node has to. */
public final class Deliveries {
  private Deliveries() {}

  public static List<Delivery> decode(EncodedDeliveries encoded) {
    try {
      return ReceiveResponse.parseFrom(encoded.toByteString()).getDeliveriesList();
    } catch (InvalidProtocolBufferException e) {
      throw new IllegalStateException("a node encoded a delivery wrongly", e);
    }
  }
}
