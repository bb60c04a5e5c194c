package io.belfry.node.metrics;

import com.codahale.metrics.MetricRegistry;
import com.sun.management.UnixOperatingSystemMXBean;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;

/** The figures of the process that a node runs in. */
public final class JvmMetrics {
  private JvmMetrics() {}

  public static void register(MetricRegistry metrics) {
    MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
    metrics.registerGauge("jvm.used-bytes.heap", () -> memory.getHeapMemoryUsage().getUsed());
    metrics.registerGauge("jvm.used-bytes.nonheap", () -> memory.getNonHeapMemoryUsage().getUsed());
    metrics.registerGauge("jvm.max-bytes.heap", () -> memory.getHeapMemoryUsage().getMax());
    for (BufferPoolMXBean pool : ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class)) {
      metrics.registerGauge("jvm.buffer-bytes." + pool.getName(), pool::getMemoryUsed);
    }
    for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
      metrics.registerGauge("jvm.gc-runs." + collector.getName(), collector::getCollectionCount);
      metrics.registerGauge("jvm.gc-ms." + collector.getName(), collector::getCollectionTime);
    }
    metrics.registerGauge("jvm.threads", ManagementFactory.getThreadMXBean()::getThreadCount);
    metrics.registerGauge("process.start-ms", ManagementFactory.getRuntimeMXBean()::getStartTime);
    if (ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean os) {
      metrics.registerGauge("process.cpu-nanos", os::getProcessCpuTime);
      metrics.registerGauge("process.open-files", os::getOpenFileDescriptorCount);
      metrics.registerGauge("process.max-files", os::getMaxFileDescriptorCount);
    }
  }
}
