package io.belfry.node.raft;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import io.belfry.node.raft.PeerProto.Frame;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.util.concurrent.Executor;

/**
 * Serves one stream of a {@link PeerLink}, and takes each request only once the one before has been
 * handled.
 *
 * <p>Entries are handled on the network thread that brings them, since a change of thread would
 * lengthen every commit. JRaft queues them under its lock, and waits for the disk only around an
 * election. Any other request may wait for the disk or for the apply thread, and goes to the
 * executor.
 */
final class Exchange implements StreamObserver<Frame> {
  private final PeerServer.Handler handler;
  private final Executor executor;
  private final ServerCallStreamObserver<Frame> answers;
  private boolean ended;

  Exchange(PeerServer.Handler handler, Executor executor, ServerCallStreamObserver<Frame> answers) {
    this.handler = handler;
    this.executor = executor;
    this.answers = answers;
    // Without a handler, answering on a cancelled stream would throw.
    answers.setOnCancelHandler(this::end);
    answers.disableAutoRequest();
    answers.request(1);
  }

  @Override
  public void onNext(Frame frame) {
    long id = frame.getId();
    Message request;
    try {
      request = Frames.request(frame);
    } catch (InvalidProtocolBufferException e) {
      send(Frames.pack(id, Jraft.error(String.valueOf(e.getMessage()))));
      takeNext();
      return;
    }
    if (Frames.carriesEntries(request)) {
      handle(id, request);
    } else {
      executor.execute(() -> handle(id, request));
    }
  }

  private void handle(long id, Message request) {
    try {
      handler.handle(request, answer -> send(Frames.pack(id, answer)));
    } finally {
      takeNext();
    }
  }

  private synchronized void takeNext() {
    if (!ended) {
      answers.request(1);
    }
  }

  private synchronized void send(Frame frame) {
    if (!ended) {
      answers.onNext(frame);
    }
  }

  private synchronized void end() {
    ended = true;
  }

  @Override
  public void onError(Throwable error) {
    end();
  }

  @Override
  public synchronized void onCompleted() {
    end();
    answers.onCompleted();
  }
}
