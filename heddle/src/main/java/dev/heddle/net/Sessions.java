package dev.heddle.net;

import dev.heddle.internal.timer.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** A server's sessions, linked through their own fields. Only goroutines take its monitor. */
final class Sessions {
  // Guarded by the monitor.
  private @Nullable Session newest;
  private int size;

  synchronized void add(Session session) {
    session.next = newest;
    if (newest != null) {
      newest.previous = session;
    }
    newest = session;
    size++;
  }

  synchronized void remove(Session session) {
    if (session.previous == null) {
      newest = session.next;
    } else {
      session.previous.next = session.next;
    }
    if (session.next != null) {
      session.next.previous = session.previous;
    }
    session.previous = null;
    session.next = null;
    size--;
    notifyAll();
  }

  synchronized int size() {
    return size;
  }

  synchronized List<Session> snapshot() {
    var all = new ArrayList<Session>(size);
    for (Session session = newest; session != null; session = session.next) {
      all.add(session);
    }
    return all;
  }

  /** Waits until {@code condition} holds, or returns false if {@code deadline} comes first. */
  synchronized boolean await(IntPredicate condition, long deadline) throws InterruptedException {
    while (!condition.test(size)) {
      long remaining = deadline - Clock.now();
      if (remaining <= 0) {
        return false;
      }
      TimeUnit.NANOSECONDS.timedWait(this, remaining);
    }
    return true;
  }

  /** Has waiters test their condition again, after a change in something other than the size. */
  synchronized void wake() {
    notifyAll();
  }
}
