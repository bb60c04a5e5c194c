package io.belfry.node.raft;

import com.alipay.sofa.jraft.core.Scheduler;
import com.alipay.sofa.jraft.util.SPI;
import com.alipay.sofa.jraft.util.timer.DefaultRaftTimerFactory;
import com.alipay.sofa.jraft.util.timer.DefaultTimer;
import com.alipay.sofa.jraft.util.timer.Timeout;
import com.alipay.sofa.jraft.util.timer.Timer;
import com.alipay.sofa.jraft.util.timer.TimerTask;
import java.util.concurrent.TimeUnit;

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

  @Override
  public Scheduler createScheduler(int threads, String name) {
    return new BeatScheduler();
  }

  /**
   * JRaft only looks whether the leader has been silent for an election time-out once in each such
   * time-out, so it may notice after two. Looking more often keeps it close to one.
   */
  @Override
  public Timer getElectionTimer(boolean shared, String name) {
    return new DefaultTimer(1, name) {
      @Override
      public Timeout newTimeout(TimerTask task, long delay, TimeUnit unit) {
        return super.newTimeout(task, delay / 3, unit);
      }
    };
  }
}
