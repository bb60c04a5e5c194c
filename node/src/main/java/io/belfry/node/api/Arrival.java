package io.belfry.node.api;

import io.grpc.Context;
import io.grpc.ServerStreamTracer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Counts a client's request against the budget while it arrives. HTTP/2 interleaves the requests of
 * a connection, so hundreds of large ones would all sit half received in buffers before the first
 * could be refused. Only the connection's event loop calls it.
 */
final class Arrival extends ServerStreamTracer {
  private static final Context.Key<Arrival> KEY = Context.key("belfry-arrival");

  private final Admission admission;
  private @Nullable Consumer<Failure> onOverflow;
  private long bytes;

  Arrival(Admission admission) {
    this.admission = admission;
  }

  /** That of the call being started, unless it came to the peer port. */
  static @Nullable Arrival current() {
    return KEY.get();
  }

  /** Starts counting, and says how to refuse the call if there is no room for it. */
  void watch(Consumer<Failure> refuse) {
    onOverflow = refuse;
    // A call that never sends its request takes memory too.
    inboundWireSize(Admission.CALL_OVERHEAD_BYTES);
  }

  /** The request is whole, or never will be. */
  void end() {
    onOverflow = null;
    admission.addArriving(-bytes);
    bytes = 0;
  }

  @Override
  public Context filterContext(Context context) {
    return context.withValue(KEY, this);
  }

  @Override
  public void inboundWireSize(long moreBytes) {
    Consumer<Failure> refuse = onOverflow;
    if (refuse == null) {
      return;
    }
    bytes += moreBytes;
    admission.addArriving(moreBytes);
    if (!admission.mayArrive(bytes)) {
      end();
      refuse.accept(admission.tooMuchArriving());
    }
  }
}
