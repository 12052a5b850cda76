package dev.heddle.internal.poll;

import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.os.SocketSetting;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.DatagramChannel;
import java.nio.channels.FileChannel;
import java.nio.channels.NetworkChannel;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A socket on one of the JDK's channels, which is non-blocking and so ignores interrupts.
 *
 * <p>The selector is level-triggered. Interest in input stays on while each event finds a waiter,
 * so a connection that reads, replies and waits again changes nothing. Interest is dropped before
 * the slot is signalled, and a waiter reads it after announcing itself, so it never goes missing.
 */
final class NioSocket extends Socket {
  private static final int INPUT = SelectionKey.OP_READ | SelectionKey.OP_ACCEPT;
  private static final int OUTPUT = SelectionKey.OP_WRITE | SelectionKey.OP_CONNECT;

  /** A new connection can send this much at once: ten segments. */
  private static final int FIRST_WINDOW = 14_000;

  /** The JDK copies what is to be sent through native memory, which each thread then keeps. */
  private static final int LARGEST_COPY = 256 << 10;

  private final NioPoller poller;
  private final SelectableChannel channel;

  /** {@link #INPUT} and {@link #OUTPUT}, if selected for. Written by the polling thread. */
  private volatile int interest;

  /** Whether the polling thread has been told of this socket. Set by either lane's holder. */
  private volatile boolean requested;

  /** Set by the last user, for the polling thread. */
  private volatile boolean unused;

  /** All the bytes sent so far. Guarded by the writing lane. */
  private long written;

  // Only the polling thread uses these.
  private @Nullable SelectionKey key;
  private boolean channelClosed;

  // Written before the socket is shared.
  private @Nullable SocketAddress local;
  private @Nullable SocketAddress remote;

  /** A listener's options that the JDK lets it set only on each connection. */
  private @Nullable Map<SocketSetting, Integer> inherited;

  private NioSocket(NioPoller poller, SelectableChannel channel) throws IOException {
    this.poller = poller;
    this.channel = channel;
    try {
      channel.configureBlocking(false);
    } catch (IOException failure) {
      closeChannel();
      throw failure;
    }
  }

  static NioSocket open(NioPoller poller, Kind kind, StandardProtocolFamily family)
      throws IOException {
    var socket =
        new NioSocket(
            poller,
            switch (kind) {
              case LISTENER -> ServerSocketChannel.open(family);
              case STREAM -> SocketChannel.open(family);
              case DATAGRAM -> DatagramChannel.open(family);
            });
    if (kind == Kind.LISTENER) {
      socket.inherited = new EnumMap<>(SocketSetting.class);
    }
    return socket;
  }

  @Override
  public void bind(SocketAddress address) throws IOException {
    // The JDK takes IPv4's spelling of every address for either family, and IPv6's only for its
    // own.
    SocketAddress spelled =
        address instanceof InetSocketAddress internet && internet.getAddress().isAnyLocalAddress()
            ? new InetSocketAddress("0.0.0.0", internet.getPort())
            : address;
    if (channel instanceof ServerSocketChannel listener) {
      listener.bind(spelled, Integer.MAX_VALUE);
    } else {
      network().bind(spelled);
    }
    local = network().getLocalAddress();
  }

  @Override
  public @Nullable Socket accept() throws IOException {
    for (SocketChannel next; (next = ((ServerSocketChannel) channel).accept()) != null; ) {
      try {
        var accepted = new NioSocket(poller, next);
        if (inherited != null) {
          for (var option : inherited.entrySet()) {
            accepted.set(option.getKey(), option.getValue());
          }
        }
        accepted.local = next.getLocalAddress();
        accepted.remote = next.getRemoteAddress();
        poller.addLease();
        return accepted;
      } catch (IOException alreadyReset) {
        next.close();
      } catch (OutOfMemoryError full) {
        next.close();
        throw full;
      }
    }
    return null;
  }

  @Override
  public void connect(SocketAddress address) throws IOException {
    if (channel instanceof DatagramChannel datagrams) {
      datagrams.connect(address);
    } else {
      stream().connect(address);
    }
    remote = address;
  }

  @Override
  public boolean finishConnect() throws IOException {
    // A failure closes the channel, which takes one of the selector's monitors.
    JdkThreads.pin();
    try {
      if (channel instanceof SocketChannel stream && !stream.finishConnect()) {
        return false;
      }
    } finally {
      JdkThreads.unpin();
    }
    local = network().getLocalAddress();
    return true;
  }

  // The JDK copies all that remains of a heap buffer, so these show it no more than is to move.

  @Override
  int receive(ByteBuffer target, int count) throws IOException {
    int limit = target.limit();
    try {
      return stream().read(target.limit(target.position() + count));
    } finally {
      target.limit(limit);
    }
  }

  @Override
  int send(ByteBuffer source, int count) throws IOException {
    int limit = source.limit();
    try {
      int sent = stream().write(source.limit(source.position() + Math.min(count, LARGEST_COPY)));
      written += sent;
      return sent;
    } finally {
      source.limit(limit);
    }
  }

  @Override
  public @Nullable SocketAddress receiveFrom(ByteBuffer target) throws IOException {
    return ((DatagramChannel) channel).receive(target);
  }

  @Override
  public boolean sendTo(ByteBuffer source, SocketAddress target) throws IOException {
    if (remote != null && !source.hasRemaining()) {
      throw new SocketException("the JDK cannot send an empty datagram from a dialled socket");
    }
    ((DatagramChannel) channel).send(source, target);
    return !source.hasRemaining();
  }

  @Override
  public FileSource openFile(Path path) throws IOException {
    FileChannel file = FileChannel.open(path);
    return new FileSource() {
      @Override
      public long send(long position, long count) throws IOException {
        long sent = file.transferTo(position, count, stream());
        written += sent;
        if (sent > 0) {
          return sent;
        } else if (file.read(ByteBuffer.allocate(1), position) < 0) {
          return -1;
        }
        // The JDK stops at the stated size, which is 0 in /proc and too large in /sys.
        return position < file.size() ? 0 : MUST_COPY;
      }

      @Override
      public void close() throws IOException {
        file.close();
      }
    };
  }

  /** The JDK does not say, so whatever might not have gone at once is taken to be there still. */
  @Override
  int unsentBytes() {
    return isTcp() ? Math.clamp(written - FIRST_WINDOW, 0, Integer.MAX_VALUE) : 0;
  }

  @Override
  public int unacknowledgedBytes() {
    return unsentBytes();
  }

  @Override
  boolean hasInput() throws IOException {
    return isTcp() && stream().socket().getInputStream().available() > 0;
  }

  private boolean isTcp() {
    return local instanceof InetSocketAddress;
  }

  @Override
  public void shutdownOutput() throws IOException {
    stream().shutdownOutput();
  }

  @Override
  @SuppressWarnings("unchecked") // The value is boxed as the option's own type.
  public boolean set(SocketSetting setting, int value) throws IOException {
    SocketOption<?> option = find(setting);
    if (option != null) {
      Object boxed = option.type() == Boolean.class ? (Object) (value != 0) : value;
      network().setOption((SocketOption<Object>) option, boxed);
    }
    // The JDK gives a listener the keep-alive intervals but not the switch, and passes on neither.
    boolean passedOn =
        inherited != null
            && setting != SocketSetting.SO_REUSEADDR
            && setting != SocketSetting.SO_REUSEPORT;
    if (inherited != null && passedOn) {
      inherited.put(setting, value);
    }
    return option != null || passedOn;
  }

  @Override
  public int get(SocketSetting setting) throws IOException {
    SocketOption<?> option = find(setting);
    if (option == null) {
      return -1;
    }
    Object value = network().getOption(option);
    return value instanceof Boolean on ? (on ? 1 : 0) : (Integer) value;
  }

  private @Nullable SocketOption<?> find(SocketSetting setting) {
    for (SocketOption<?> option : network().supportedOptions()) {
      if (option.name().equals(setting.name())) {
        return option;
      }
    }
    return null;
  }

  private NetworkChannel network() {
    return (NetworkChannel) channel;
  }

  private SocketChannel stream() {
    return (SocketChannel) channel;
  }

  @Override
  public @Nullable SocketAddress localAddress() {
    return local;
  }

  @Override
  public @Nullable SocketAddress remoteAddress() {
    return remote;
  }

  @Override
  boolean signalsAfterShortRead() {
    return true;
  }

  @Override
  SocketPoller poller() {
    return poller;
  }

  @Override
  void arm(Lane lane) {
    if ((interest & (lane == reading ? INPUT : OUTPUT)) == 0) {
      requested = true;
      poller.request(this);
    }
  }

  @Override
  void destroy() {
    if (requested) {
      unused = true;
      poller.request(this);
    } else {
      closeChannel();
      destroyed();
    }
  }

  /** Serves a request, on the polling thread. Returns true the one time it closes the channel. */
  boolean update() {
    if (!unused) {
      select(interest | (reading.isAwaited() ? INPUT : 0) | (writing.isAwaited() ? OUTPUT : 0));
      return false;
    }
    if (channelClosed) {
      return false;
    }
    channelClosed = true;
    closeChannel();
    return true;
  }

  /** Takes one event, on the polling thread. Returns the reading slot if that woke somebody. */
  @Nullable PollSlot onSelected(SelectionKey selected) {
    int ready;
    try {
      ready = selected.readyOps();
    } catch (CancelledKeyException failedToConnect) {
      return null;
    }
    boolean input = (ready & INPUT) != 0;
    boolean output = (ready & OUTPUT) != 0;
    select(interest & ~(input && !reading.isAwaited() ? INPUT : 0) & ~(output ? OUTPUT : 0));
    return SocketPoller.signal(reading, input, writing, output);
  }

  private void select(int wanted) {
    if (wanted == interest) {
      return;
    }
    interest = wanted;
    try {
      if (key == null) {
        key = channel.register(poller.selector, wanted & channel.validOps(), this);
      } else {
        key.interestOps(wanted & channel.validOps());
      }
    } catch (ClosedChannelException | CancelledKeyException failedToConnect) {
      // The JDK closed the channel, and told the only thread that was using it.
    }
  }

  private void closeChannel() {
    try {
      channel.close();
    } catch (IOException alreadyGone) {
      // The descriptor is released whatever close reports.
    }
  }
}
