package io.belfry.node.raft;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.ThreadPoolExecutor;

/**
 * The thread pools that JRaft shares across a JVM and never stops. Their threads are let go when
 * the last node closes, and come back with the next. JRaft offers no way in but reflection.
 */
final class JraftPools {
  private static final String FACTORY = "com.alipay.sofa.jraft.util.ThreadPoolsFactory";
  private static final List<ThreadPoolExecutor> POOLS;
  private static int nodes;

  static {
    // Each JRaft thread would otherwise keep up to 256 send buffers of up to 4 MiB for reuse.
    System.getProperties().putIfAbsent("jraft.max_collector_size_per_thread", "0");
    POOLS =
        List.of(
            pool("com.alipay.sofa.jraft.rpc.RpcUtils", "RPC_CLOSURE_EXECUTOR"),
            pool(FACTORY + "$GlobalThreadPoolHolder", "INSTANCE"),
            pool(FACTORY + "$InternalClosureExecutorHolder", "INSTANCE"));
  }

  private JraftPools() {}

  /** A node calls this before it uses anything else of JRaft. */
  static synchronized void acquire() {
    nodes++;
    POOLS.forEach(pool -> pool.setKeepAliveTime(60, SECONDS));
  }

  static synchronized void release() {
    if (--nodes == 0) {
      POOLS.forEach(pool -> pool.setKeepAliveTime(1, MILLISECONDS));
      Threads.await(
          Duration.ofSeconds(5), () -> POOLS.stream().allMatch(pool -> pool.getPoolSize() == 0));
    }
  }

  private static ThreadPoolExecutor pool(String className, String fieldName) {
    ThreadPoolExecutor pool = (ThreadPoolExecutor) JraftFields.open(className, fieldName).get();
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }
}
