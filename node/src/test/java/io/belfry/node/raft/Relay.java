package io.belfry.node.raft;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;

/** Passes loopback connections on to a port, and can slow them or make them black holes. */
final class Relay implements Closeable {
  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();
  private final int targetPort;
  private volatile int epoch;
  volatile long bytesPerSecond = Long.MAX_VALUE;

  Relay(int targetPort) throws IOException {
    this.targetPort = targetPort;
    Threads.named("relay").newThread(this::accept).start();
  }

  String address() {
    return listener.getInetAddress().getHostAddress() + ":" + listener.getLocalPort();
  }

  /** The open connections stay open and deliver nothing. New ones work. */
  synchronized void swallow() {
    epoch++;
  }

  private void accept() {
    while (!listener.isClosed()) {
      try {
        Socket caller = listener.accept();
        sockets.add(caller);
        connect(caller);
      } catch (IOException closed) {
        return;
      }
    }
  }

  private void connect(Socket caller) throws IOException {
    try {
      Socket target = new Socket(listener.getInetAddress(), targetPort);
      sockets.add(target);
      int born = epoch;
      Threads.named("relay").newThread(() -> copy(caller, target, born)).start();
      Threads.named("relay").newThread(() -> copy(target, caller, born)).start();
    } catch (IOException refused) {
      caller.close();
    }
  }

  private void copy(Socket from, Socket to, int born) {
    byte[] buffer = new byte[8_192];
    try (from;
        to) {
      to.setTcpNoDelay(true);
      for (int read; (read = from.getInputStream().read(buffer)) >= 0; ) {
        if (born == epoch) {
          LockSupport.parkNanos(read * 1_000_000_000L / bytesPerSecond);
          to.getOutputStream().write(buffer, 0, read);
        }
      }
    } catch (IOException closed) {
      // The other direction has ended the connection.
    }
  }

  @Override
  public void close() throws IOException {
    listener.close();
    reset();
  }

  /** Ends the open connections. */
  void reset() throws IOException {
    for (Socket socket : sockets) {
      socket.close();
    }
  }
}
