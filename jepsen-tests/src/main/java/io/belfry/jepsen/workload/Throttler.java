package io.belfry.jepsen.workload;

import com.google.protobuf.Message;
import io.belfry.jepsen.history.Call;
import io.belfry.v1.QueueSettings;
import org.jspecify.annotations.Nullable;

/** Pauses a queue and changes its limits. */
final class Throttler implements Actor {
  private final Role<StubCaller> role;
  private final String queue;

  /** While a change is in doubt no limit can be checked, so it is repeated until it is answered. */
  private @Nullable Message inDoubt;

  Throttler(Role<StubCaller> role, String queue) {
    this.role = role;
    this.queue = queue;
  }

  @Override
  public void step() throws InterruptedException {
    Call call = role.caller.call(inDoubt != null ? inDoubt : change());
    inDoubt = call.unknown() ? call.request() : null;
  }

  private Message change() {
    QueueSettings.Builder settings = QueueSettings.newBuilder().setPaused(role.chance(25));
    if (role.chance(15)) {
      // Either limit in turn is the tighter one.
      boolean byRate = role.chance(50);
      settings.setMaxRate(byRate ? 5 : 50).setMaxLeased(byRate ? 20 : 3);
    }
    return Requests.update(queue, settings);
  }
}
