package dev.heddle.net;

/** Serves a connection with plain blocking code. If it throws, the connection is closed. */
@FunctionalInterface
public interface Handler {
  /** Does the work. */
  void handle(Conn conn) throws Exception;
}
