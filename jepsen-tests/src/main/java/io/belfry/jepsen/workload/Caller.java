package io.belfry.jepsen.workload;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.Message;
import io.belfry.jepsen.history.Call;

/** Makes calls and records them. One thread uses it. */
interface Caller {
  @CanIgnoreReturnValue
  Call call(Message request) throws InterruptedException;
}
