package dev.heddle.diag.planted;

import dev.heddle.testing.Await;
import java.util.List;
import java.util.concurrent.Phaser;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.ReentrantLock;

/**
 * A deadlock of three threads. The virtual thread "payer" holds an account and waits for a lock,
 * the platform thread "auditor" holds that and waits for a ledger, and the virtual thread "clerk"
 * holds the ledger and waits for the account. Closing it interrupts the payer, which frees all
 * three.
 */
public final class Tangle implements AutoCloseable {
  private static final class Account {}

  private static final class Ledger {}

  public final Thread payer;
  public final Thread auditor;
  public final Thread clerk;

  private final Account account = new Account();
  private final Ledger ledger = new Ledger();
  private final ReentrantLock lock = new ReentrantLock();
  private final Phaser allHoldOne = new Phaser(3);
  private int transfers;

  public Tangle(ThreadFactory virtual) throws Exception {
    payer = start(virtual, "payer", this::pay);
    auditor = start(Thread.ofPlatform().daemon().factory(), "auditor", this::audit);
    clerk = start(virtual, "clerk", this::book);
    Await.until(
        "all three wait",
        () ->
            lock.hasQueuedThread(payer)
                && payer.getState() == Thread.State.WAITING
                && auditor.getState() == Thread.State.BLOCKED
                && clerk.getState() == Thread.State.BLOCKED);
  }

  private static Thread start(ThreadFactory factory, String name, Runnable body) {
    Thread thread = factory.newThread(body);
    thread.setName(name);
    thread.start();
    return thread;
  }

  private void pay() {
    synchronized (account) {
      allHoldOne.arriveAndAwaitAdvance();
      try {
        lock.lockInterruptibly();
        lock.unlock();
      } catch (InterruptedException untangled) {
        // Giving up is what ends the deadlock.
      }
    }
  }

  private void audit() {
    lock.lock();
    try {
      allHoldOne.arriveAndAwaitAdvance();
      synchronized (ledger) {
        transfers++;
      }
    } finally {
      lock.unlock();
    }
  }

  private void book() {
    synchronized (ledger) {
      allHoldOne.arriveAndAwaitAdvance();
      synchronized (account) {
        transfers++;
      }
    }
  }

  @Override
  public void close() throws InterruptedException {
    payer.interrupt();
    for (Thread thread : List.of(payer, auditor, clerk)) {
      thread.join();
    }
    if (transfers != 2) {
      throw new AssertionError(transfers + " of 2 threads got their monitor");
    }
  }
}
