package dev.heddle.internal.os;

/** The socket options that Heddle sets, named as the JDK names them, with Linux's numbers. */
public enum SocketSetting {
  SO_REUSEADDR(1, 2),
  SO_BROADCAST(1, 6),
  SO_SNDBUF(1, 7),
  SO_RCVBUF(1, 8),
  SO_KEEPALIVE(1, 9),
  SO_LINGER(1, 13),
  SO_REUSEPORT(1, 15),
  TCP_NODELAY(6, 1),
  TCP_KEEPIDLE(6, 4),
  TCP_KEEPINTERVAL(6, 5),
  TCP_KEEPCOUNT(6, 6),
  TCP_QUICKACK(6, 12);

  public final int level;
  public final int number;

  SocketSetting(int level, int number) {
    this.level = level;
    this.number = number;
  }
}
