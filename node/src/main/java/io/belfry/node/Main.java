package io.belfry.node;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.Uninterruptibles;
import io.belfry.node.clock.TimeSource;
import java.nio.file.Path;
import java.security.Security;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.bridge.SLF4JBridgeHandler;

/**
 * The node as a process. It exits with 0 when it is told to stop, with 1 after a fatal error, and
 * with 2 if it refuses to start. The cause is one line on standard error.
 */
public final class Main {
  static {
    // A member's host name may move to another address, and the JVM would remember the old one for
    // 30 s. It reads these once, at its first look-up.
    System.getProperties().putIfAbsent("sun.net.inetaddr.ttl", "2");
    if ("10".equals(Security.getProperty("networkaddress.cache.negative.ttl"))) {
      Security.setProperty("networkaddress.cache.negative.ttl", "2");
    }
  }

  private static final int STOPPED = 0;
  private static final int FAILED = 1;
  private static final int REFUSED = 2;
  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(45);
  private static final Logger log = LoggerFactory.getLogger(Main.class);

  private Main() {}

  public static void main(String[] args) {
    run(args, TimeSource.SYSTEM);
  }

  /** Runs a node on the given clock until the process ends. Not a supported API. */
  public static void run(String[] args, TimeSource time) {
    SLF4JBridgeHandler.removeHandlersForRootLogger();
    SLF4JBridgeHandler.install();
    Thread.setDefaultUncaughtExceptionHandler(Main::onUncaught);
    try {
      Settings settings = Settings.load(configFile(List.of(args)));
      Node node = new Node(settings, time, Main::onFatal);
      Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(node), "belfry-stop"));
      log.info(
          "Started {} of cluster {} on Java {}, with its data in {}",
          settings.nodeId(),
          settings.clusterId(),
          Runtime.version(),
          settings.dataDirectory());
      // By this line bin/start.sh knows that whatever answers on the port is this process.
      System.out.println(settings.nodeId() + " listens for clients on " + settings.clientListen());
    } catch (StartupException e) {
      exit(REFUSED, describe(e));
    } catch (RuntimeException | Error e) {
      onFatal(e);
    }
    // The node's own threads may all be daemons.
    Uninterruptibles.awaitUninterruptibly(new CountDownLatch(1));
  }

  private static Path configFile(List<String> args) {
    if (args.size() != 2 || !args.get(0).equals("--config")) {
      throw new StartupException("usage: belfry-node --config FILE");
    }
    return Path.of(args.get(1));
  }

  private static void stop(Node node) {
    Thread closer = new Thread(node::close, "belfry-close");
    closer.start();
    Uninterruptibles.joinUninterruptibly(closer, STOP_TIMEOUT);
    if (closer.isAlive()) {
      exit(FAILED, "could not stop in good order within " + STOP_TIMEOUT.toSeconds() + " s");
    }
    log.info("Stopped");
    // The JVM would otherwise report the signal, which service managers take for a failure.
    Runtime.getRuntime().halt(STOPPED);
  }

  private static void onUncaught(Thread thread, Throwable error) {
    if (Throwables.getCausalChain(error).stream().anyMatch(Error.class::isInstance)) {
      onFatal(error);
    } else {
      log.error("Thread {} ended with an exception", thread.getName(), error);
    }
  }

  /** Ends the process at once: its state is in doubt, and must not reach a snapshot. */
  private static void onFatal(Throwable error) {
    try {
      log.error("Stopping after a fatal error", error);
      exit(FAILED, describe(error));
    } finally {
      // With the heap full, even the report can fail.
      Runtime.getRuntime().halt(FAILED);
    }
  }

  private static String describe(Throwable error) {
    return error instanceof Error || error.getMessage() == null
        ? error.toString()
        : error.getMessage();
  }

  /** It never returns, so of several threads that fail together, only the first gives its cause. */
  private static synchronized void exit(int code, String cause) {
    System.err.println("belfry-node: " + cause.replaceAll("\\p{Cc}+", " "));
    Runtime.getRuntime().halt(code);
  }
}
