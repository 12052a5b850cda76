package dev.heddle;

/** The body of a goroutine. Unlike {@link Runnable}, it may throw anything. */
@FunctionalInterface
public interface Task {
  /** Does the work. */
  void run() throws Exception;
}
