package dev.heddle.websocket;

/** Answers a request. It runs on a goroutine, and may block. */
@FunctionalInterface
public interface Responder {
  /** The answer. If this throws, the client gets the status 500. */
  Response respond(Request request) throws Exception;
}
