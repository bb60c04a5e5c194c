package io.belfry.node.raft;

import com.alipay.sofa.jraft.core.NodeImpl;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps SIGUSR2 for the JVM, which uses it to sample threads. When its node class is initialized,
 * JRaft takes the signal over to write diagnostic files into the working directory. A flight
 * recording would then have no samples, and would leave three such files for each second.
 */
final class JraftSignal {
  private static final Logger log = LoggerFactory.getLogger(JraftSignal.class);

  private static boolean done;

  private JraftSignal() {}

  /** Initializes the class, and then gives the signal back. JRaft has no setting for this. */
  static synchronized void initializeNodeClass() {
    if (done) {
      return;
    }
    done = true;
    try {
      Class<?> signalType = Class.forName("sun.misc.Signal");
      Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
      Method handle = signalType.getMethod("handle", signalType, handlerType);
      Object signal = signalType.getConstructor(String.class).newInstance("USR2");
      Object original = handle.invoke(null, signal, handlerType.getField("SIG_IGN").get(null));
      try {
        MethodHandles.lookup().ensureInitialized(NodeImpl.class);
      } finally {
        handle.invoke(null, signal, original);
      }
    } catch (ReflectiveOperationException e) {
      log.debug("SIGUSR2 cannot be handled here, so JRaft cannot take it either.", e);
    }
  }
}
