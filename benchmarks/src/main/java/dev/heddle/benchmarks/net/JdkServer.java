package dev.heddle.benchmarks.net;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;

/** The plain {@link Service} on {@code java.net.Socket}, with a virtual thread a connection. */
final class JdkServer {
  private JdkServer() {}

  public static void main(String[] arguments) throws Exception {
    var service = new Service(arguments);
    var listener = new ServerSocket(0, Integer.MAX_VALUE, InetAddress.getLoopbackAddress());
    Thread.startVirtualThread(() -> accept(listener, service));
    service.report(listener.getLocalPort());
  }

  private static void accept(ServerSocket listener, Service service) {
    try {
      while (true) {
        Socket socket = listener.accept();
        Thread.startVirtualThread(() -> serve(socket, service));
      }
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private static void serve(Socket socket, Service service) {
    try (socket) {
      socket.setTcpNoDelay(true);
      InputStream input = socket.getInputStream();
      OutputStream output = socket.getOutputStream();
      var requests = new Requests(service);
      var buffer = new byte[service.bufferSize()];
      for (int length; (length = input.read(buffer)) >= 0; ) {
        for (int left = requests.count(ByteBuffer.wrap(buffer, 0, length)); left > 0; left--) {
          output.write(service.reply);
          service.replies.increment();
          if (service.mode == Service.Mode.CLOSE) {
            return;
          }
        }
      }
    } catch (IOException loadEnded) {
      // The load generator resets its connections when it stops.
    }
  }
}
