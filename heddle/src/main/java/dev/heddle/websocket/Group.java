package dev.heddle.websocket;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Sockets that get the same messages, all in the same order. Any thread may call any method. A
 * socket leaves its groups when it ends, before its {@code onClose}.
 *
 * <p>A broadcast waits for no member. One that is more than its {@code maxQueuedBytes} behind is
 * closed with {@link CloseStatus#POLICY_VIOLATION} and a {@link SlowMemberException}, so a member
 * never misses a message and then gets a later one.
 */
public final class Group {
  /** A socket is added and removed under its own monitor. */
  private final Set<WebSocket> members = ConcurrentHashMap.newKeySet();

  /** Held for a whole broadcast. It is taken before any socket's monitor. */
  private final ReentrantLock order = new ReentrantLock();

  /** An empty group. */
  public Group() {}

  /** Adds a member. Returns false if it is one already, or has ended. */
  public boolean add(WebSocket socket) {
    return socket.joinGroup(this);
  }

  /** Removes a member, and returns whether it was one. */
  public boolean remove(WebSocket socket) {
    return socket.leaveGroup(this);
  }

  boolean addMember(WebSocket socket) {
    return members.add(socket);
  }

  boolean removeMember(WebSocket socket) {
    return members.remove(socket);
  }

  /** The number of members. */
  public int size() {
    return members.size();
  }

  /** Whether there is no member. */
  public boolean isEmpty() {
    return members.isEmpty();
  }

  /** The members as of now. */
  public List<WebSocket> members() {
    return List.copyOf(members);
  }

  /** Sends a text message, which is encoded once, and returns how many members took it. */
  public int broadcast(String text) {
    return broadcast(Frames.TEXT, text.getBytes(StandardCharsets.UTF_8), null);
  }

  /** Sends a binary message, which is encoded once, and returns how many members took it. */
  public int broadcast(byte[] bytes) {
    return broadcast(Frames.BINARY, bytes, null);
  }

  /** Sends a text message to every member but {@code sender}. */
  public int broadcastExcept(WebSocket sender, String text) {
    byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
    return broadcast(Frames.TEXT, bytes, Objects.requireNonNull(sender, "the sender is null"));
  }

  /** Sends a binary message to every member but {@code sender}. */
  public int broadcastExcept(WebSocket sender, byte[] bytes) {
    return broadcast(Frames.BINARY, bytes, Objects.requireNonNull(sender, "the sender is null"));
  }

  private int broadcast(int opcode, byte[] payload, @Nullable WebSocket excepted) {
    byte[] frame = Frames.encode(opcode, payload, false);
    int reached = 0;
    order.lock();
    try {
      for (WebSocket member : members) {
        // A client must mask each frame with a key of its own.
        if (member != excepted
            && member.isOpen()
            && offer(member, member.isClient() ? member.encode(opcode, payload) : frame)) {
          reached++;
        }
      }
    } finally {
      order.unlock();
    }
    return reached;
  }

  private static boolean offer(WebSocket member, byte[] frame) {
    try {
      if (member.offerFrame(frame)) {
        return true;
      }
    } catch (IOException gone) {
      return false; // Its reader meets the same end.
    }
    int behind = member.queuedBytes();
    String fault =
        behind > member.limits.maxQueuedBytes()
            ? "past maxQueuedBytes"
            : "and the server's maxTotalBuffered is reached";
    member.fail(
        CloseStatus.POLICY_VIOLATION,
        "too slow to keep up",
        new SlowMemberException(member + " is " + behind + " bytes behind, " + fault));
    return false;
  }
}
