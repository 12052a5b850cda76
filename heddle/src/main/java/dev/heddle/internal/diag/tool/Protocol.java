package dev.heddle.internal.diag.tool;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;

/**
 * How {@link CommandLine} and {@link ToolSession} talk, over a Unix-domain socket whose path the
 * tool learns by attaching. The tool sends a request and its argument. Each reply is a status and a
 * text.
 */
final class Protocol {
  /** The agent property that holds the socket's path, or {@link #REFUSAL} and a reason. */
  static final String PROPERTY = "heddle.tool.socket";

  static final String REFUSAL = "refused: ";

  /** What the tool can ask for. */
  enum Request {
    DUMP,
    DUMP_ALL,
    DUMP_JSON,
    /**
     * Write a screen about the time since the last one. The first request only starts the clock.
     */
    TOP,
    /** Sample the workers for the next screen, for as many nanoseconds as the argument says. */
    WATCH,
    START_TRACE,
    /** As {@link #START_TRACE}, even if the file exists. */
    START_TRACE_REPLACING,
    STOP_TRACE,
    PREEMPTION_ON,
    PREEMPTION_OFF
  }

  /** A request's name and argument, or a reply's status and text. */
  record Message(String head, String body) {}

  static final String DONE = "done";
  static final String FAILED = "failed";

  private final DataInputStream in;
  private final DataOutputStream out;

  Protocol(SocketChannel channel) {
    in = new DataInputStream(Channels.newInputStream(channel));
    out = new DataOutputStream(Channels.newOutputStream(channel));
  }

  void send(String head, String body) throws IOException {
    byte[] bytes = body.getBytes(UTF_8);
    out.writeUTF(head);
    out.writeInt(bytes.length);
    out.write(bytes);
  }

  Message receive() throws IOException {
    String head = in.readUTF();
    int length = in.readInt();
    byte[] bytes = in.readNBytes(Math.max(length, 0));
    if (bytes.length != length) {
      throw new EOFException();
    }
    return new Message(head, new String(bytes, UTF_8));
  }
}
