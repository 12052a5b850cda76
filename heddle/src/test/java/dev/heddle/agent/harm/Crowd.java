package dev.heddle.agent.harm;

import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/** Virtual threads that a program started together. */
record Crowd(List<Thread> threads) {
  interface Member {
    void run(int index) throws Exception;
  }

  static Crowd start(int count, Member member) {
    return new Crowd(
        IntStream.range(0, count)
            .mapToObj(index -> Thread.startVirtualThread(() -> run(member, index)))
            .toList());
  }

  private static void run(Member member, int index) {
    try {
      member.run(index);
    } catch (Exception failure) {
      throw new AssertionError(failure);
    }
  }

  /** Waits for every member, and throws if they take so long that they must be stuck. */
  void join() throws InterruptedException {
    long deadline = System.nanoTime() + Duration.ofSeconds(15).toNanos();
    for (Thread thread : threads) {
      if (!thread.join(Duration.ofNanos(deadline - System.nanoTime()))) {
        long unfinished = threads.stream().filter(Thread::isAlive).count();
        throw new AssertionError(unfinished + " of " + threads.size() + " threads did not finish");
      }
    }
  }
}
