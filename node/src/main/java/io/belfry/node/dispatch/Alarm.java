package io.belfry.node.dispatch;

import io.belfry.node.wheel.TimingWheel;

/** A timer that knows what to do when it fires. */
abstract class Alarm extends TimingWheel.Timer {
  abstract void ring();

  static Alarm of(Runnable action) {
    return new Alarm() {
      @Override
      void ring() {
        action.run();
      }
    };
  }
}
