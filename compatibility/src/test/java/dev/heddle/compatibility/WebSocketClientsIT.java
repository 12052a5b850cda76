package dev.heddle.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.net.Listener;
import dev.heddle.testing.Certificates;
import dev.heddle.websocket.CloseStatus;
import dev.heddle.websocket.WebSocket;
import dev.heddle.websocket.WebSocketServer;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.websocketx.BinaryWebSocketFrame;
import io.netty.handler.codec.http.websocketx.CloseWebSocketFrame;
import io.netty.handler.codec.http.websocketx.ContinuationWebSocketFrame;
import io.netty.handler.codec.http.websocketx.PingWebSocketFrame;
import io.netty.handler.codec.http.websocketx.TextWebSocketFrame;
import io.netty.handler.codec.http.websocketx.WebSocketClientProtocolConfig;
import io.netty.handler.codec.http.websocketx.WebSocketClientProtocolHandler;
import io.netty.handler.codec.http.websocketx.WebSocketFrame;
import io.netty.handler.ssl.SslHandler;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLEngine;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** The JDK's WebSocket client and Netty's, against Heddle's server. */
@ParameterizedClass(name = "{0}")
@ValueSource(strings = {"ws", "wss"})
class WebSocketClientsIT {
  private static final String LARGE = "é€😀".repeat(30_000);

  /** What the client saw, in order. */
  private final BlockingQueue<String> events = new LinkedBlockingQueue<>();

  private final BlockingQueue<CloseStatus> closes = new LinkedBlockingQueue<>();
  @Parameter String scheme;
  private WebSocketServer server;
  private URI address;

  @BeforeEach
  void startServer() throws IOException {
    WebSocketServer.Builder builder =
        WebSocketServer.builder()
            .subprotocols("chat")
            .onText(WebSocket::send)
            .onBinary(WebSocket::send)
            .onClose((socket, status) -> closes.add(status));
    server =
        (scheme.equals("wss") ? builder.tls(Certificates.KEYED) : builder)
            .start(Listener.listen("127.0.0.1:0"));
    address = URI.create(scheme + "://127.0.0.1:" + server.port() + "/room");
  }

  @AfterEach
  void stopServer() {
    server.close();
  }

  private void expect(String... expected) throws InterruptedException {
    for (String event : expected) {
      assertThat(events.take()).isEqualTo(event);
    }
  }

  @Test
  void theJdksClientTalksAndCloses() throws Exception {
    try (HttpClient client = HttpClient.newBuilder().sslContext(Certificates.TRUSTING).build()) {
      var socket =
          client
              .newWebSocketBuilder()
              .subprotocols("other", "chat")
              .buildAsync(address, new JdkListener())
              .get();
      assertThat(socket.getSubprotocol()).isEqualTo("chat");
      socket.sendText("one ", false).get();
      socket.sendPing(ByteBuffer.allocate(3)).get();
      socket.sendText("two", true).get();
      socket.sendText(LARGE, true).get();
      socket.sendClose(4000, "done").get();
      expect("pong 3", "one two", LARGE, "close 4000");
      assertThat(closes.take()).isEqualTo(new CloseStatus(4000, "done", null));
    }
  }

  private final class JdkListener implements java.net.http.WebSocket.Listener {
    private final StringBuilder text = new StringBuilder();

    @Override
    public void onOpen(java.net.http.WebSocket socket) {
      socket.request(Long.MAX_VALUE);
    }

    @Override
    public CompletionStage<?> onText(
        java.net.http.WebSocket socket, CharSequence part, boolean last) {
      text.append(part);
      if (last) {
        events.add(text.toString());
        text.setLength(0);
      }
      return null;
    }

    @Override
    public CompletionStage<?> onPong(java.net.http.WebSocket socket, ByteBuffer payload) {
      events.add("pong " + payload.remaining());
      return null;
    }

    @Override
    public CompletionStage<?> onClose(java.net.http.WebSocket socket, int code, String reason) {
      events.add("close " + code);
      return null;
    }

    @Override
    public void onError(java.net.http.WebSocket socket, Throwable failure) {
      events.add(failure.toString());
    }
  }

  @Test
  void nettysClientTalksAndIsToldOfShutdown() throws Exception {
    var loops = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
    try {
      Bootstrap bootstrap = new Bootstrap().group(loops).channel(NioSocketChannel.class);
      Channel channel =
          bootstrap
              .handler(new NettyPipeline())
              .connect("127.0.0.1", server.port())
              .sync()
              .channel();
      expect("HANDSHAKE_COMPLETE");
      channel.writeAndFlush(new TextWebSocketFrame(false, 0, "one ")).sync();
      channel.writeAndFlush(new PingWebSocketFrame(Unpooled.copiedBuffer(new byte[] {'p'}))).sync();
      channel.writeAndFlush(new ContinuationWebSocketFrame(true, 0, "two")).sync();
      channel
          .writeAndFlush(
              new BinaryWebSocketFrame(Unpooled.copiedBuffer(LARGE, StandardCharsets.UTF_8)))
          .sync();
      expect("PongWebSocketFrame p", "TextWebSocketFrame one two", "BinaryWebSocketFrame " + LARGE);
      assertThat(server.shutdown(Duration.ofMinutes(1))).isTrue();
      expect("close 1001");
      assertThat(closes.take().code()).isEqualTo(1001);
    } finally {
      loops.shutdownGracefully(0, 0, TimeUnit.SECONDS).sync();
    }
  }

  private final class NettyPipeline extends ChannelInitializer<Channel> {
    @Override
    protected void initChannel(Channel channel) {
      if (scheme.equals("wss")) {
        SSLEngine engine = Certificates.TRUSTING.createSSLEngine();
        engine.setUseClientMode(true);
        channel.pipeline().addLast(new SslHandler(engine));
      }
      var settings =
          WebSocketClientProtocolConfig.newBuilder()
              .webSocketUri(address)
              .subprotocol("chat")
              .maxFramePayloadLength(1 << 20)
              .dropPongFrames(false)
              .handleCloseFrames(false);
      channel
          .pipeline()
          .addLast(
              new HttpClientCodec(),
              new HttpObjectAggregator(1024),
              new WebSocketClientProtocolHandler(settings.build()),
              new NettyRecorder());
    }
  }

  private final class NettyRecorder extends SimpleChannelInboundHandler<WebSocketFrame> {
    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
      if (event == WebSocketClientProtocolHandler.ClientHandshakeStateEvent.HANDSHAKE_COMPLETE) {
        events.add(event.toString());
      }
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, WebSocketFrame frame) {
      if (frame instanceof CloseWebSocketFrame close) {
        events.add("close " + close.statusCode());
        var unused = context.writeAndFlush(close.retain());
      } else {
        events.add(
            frame.getClass().getSimpleName()
                + " "
                + frame.content().toString(StandardCharsets.UTF_8));
      }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
      events.add(failure.toString());
    }
  }
}
