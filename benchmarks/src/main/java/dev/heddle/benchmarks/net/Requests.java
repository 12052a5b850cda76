package dev.heddle.benchmarks.net;

import java.nio.ByteBuffer;

/** Finds the ends of the requests in one connection's input. */
final class Requests {
  private static final int BLANK_LINE = 0x0d0a0d0a;

  private final int body;
  private int lastFour;
  private int bodyLeft;

  Requests(Service service) {
    body = service.requestBody;
  }

  /** The number of requests that end in what remains of {@code input}, which it leaves as it is. */
  int count(ByteBuffer input) {
    int count = 0;
    for (int at = input.position(); at < input.limit(); ) {
      if (bodyLeft > 0) {
        int skipped = Math.min(bodyLeft, input.limit() - at);
        at += skipped;
        bodyLeft -= skipped;
        count += bodyLeft == 0 ? 1 : 0;
      } else {
        lastFour = lastFour << 8 | Byte.toUnsignedInt(input.get(at++));
        if (lastFour == BLANK_LINE) {
          bodyLeft = body;
          count += body == 0 ? 1 : 0;
        }
      }
    }
    return count;
  }
}
