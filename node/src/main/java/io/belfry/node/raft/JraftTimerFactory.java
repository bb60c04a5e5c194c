package io.belfry.node.raft;

import com.alipay.sofa.jraft.util.SPI;
import com.alipay.sofa.jraft.util.timer.DefaultRaftTimerFactory;
import com.alipay.sofa.jraft.util.timer.DefaultTimer;
import com.alipay.sofa.jraft.util.timer.Timer;

/**
 * Gives JRaft timers that sleep until they are due, where its own wake every millisecond. It is
 * public only so that JRaft can load it.
 */
@SPI(priority = 1)
public final class JraftTimerFactory extends DefaultRaftTimerFactory {
  @Override
  public Timer createTimer(String name) {
    return new DefaultTimer(1, name);
  }
}
