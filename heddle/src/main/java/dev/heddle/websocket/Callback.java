package dev.heddle.websocket;

/**
 * Takes one of a socket's events. It runs on a goroutine, and may block.
 *
 * @param <T> what comes with the event
 */
@FunctionalInterface
public interface Callback<T> {
  /** Does the work. */
  void handle(WebSocket socket, T value) throws Exception;
}
