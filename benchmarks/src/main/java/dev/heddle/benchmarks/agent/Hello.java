package dev.heddle.benchmarks.agent;

/** The smallest program that uses a virtual thread. */
public final class Hello {
  private Hello() {}

  /** Prints from one. */
  public static void main(String[] arguments) throws InterruptedException {
    Thread.startVirtualThread(() -> System.out.println("hello")).join();
  }
}
