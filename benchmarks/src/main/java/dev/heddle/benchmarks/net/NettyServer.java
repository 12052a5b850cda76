package dev.heddle.benchmarks.net;

import dev.heddle.benchmarks.net.Service.Mode;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.DefaultFileRegion;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollDatagramChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.socket.DatagramPacket;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.websocketx.WebSocketServerProtocolHandler;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.ResourceLeakDetector;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import org.jspecify.annotations.Nullable;

/**
 * The {@link Service} on Netty's native epoll, with an event loop a core and an {@link SSLEngine}.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write reaches exceptionCaught.
final class NettyServer {
  private static final int LARGEST_REQUEST = 16 << 10;

  private final Service service;
  private final ByteBuf reply;
  private final @Nullable Path file;
  private final Set<Channel> audience = ConcurrentHashMap.newKeySet();
  private final EventLoopGroup loops =
      new MultiThreadIoEventLoopGroup(
          Runtime.getRuntime().availableProcessors(), EpollIoHandler.newFactory());

  private NettyServer(Service service) throws IOException {
    this.service = service;
    reply = Unpooled.unreleasableBuffer(Unpooled.directBuffer().writeBytes(service.reply));
    file = service.mode == Mode.FILE ? service.replyFile() : null;
  }

  public static void main(String[] arguments) throws Exception {
    ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.DISABLED);
    var service = new Service(arguments);
    var server = new NettyServer(service);
    ChannelFuture bound = service.mode == Mode.UDP ? server.echo() : server.serve();
    service.report(((InetSocketAddress) bound.sync().channel().localAddress()).getPort());
  }

  private ChannelFuture serve() throws Exception {
    SSLContext keys = service.tls ? Service.keys() : null;
    var initializer =
        new ChannelInitializer<Channel>() {
          @Override
          protected void initChannel(Channel channel) {
            if (keys != null) {
              SSLEngine engine = keys.createSSLEngine();
              engine.setUseClientMode(false);
              channel.pipeline().addLast(new SslHandler(engine));
            }
            if (service.mode == Mode.WEBSOCKET) {
              channel
                  .pipeline()
                  .addLast(
                      new HttpServerCodec(),
                      new HttpObjectAggregator(LARGEST_REQUEST),
                      new WebSocketServerProtocolHandler("/"),
                      new MessageEcho());
            } else {
              channel.pipeline().addLast(new Replier());
            }
          }
        };
    return new ServerBootstrap()
        .group(loops)
        .channel(EpollServerSocketChannel.class)
        .childHandler(initializer)
        .bind(InetAddress.getLoopbackAddress(), 0);
  }

  private final class Replier extends ChannelInboundHandlerAdapter {
    private final Requests requests = new Requests(service);

    @Override
    public void channelActive(ChannelHandlerContext context) {
      if (service.mode == Mode.BROADCAST) {
        audience.add(context.channel());
        context.writeAndFlush(reply.duplicate(), context.voidPromise());
      }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
      audience.remove(context.channel());
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      var input = (ByteBuf) message;
      int count =
          requests.count(input.internalNioBuffer(input.readerIndex(), input.readableBytes()));
      input.release();
      for (int left = count; left > 0; left--) {
        if (service.mode == Mode.BROADCAST) {
          audience.forEach(member -> member.writeAndFlush(reply.duplicate(), member.voidPromise()));
          service.replies.add(audience.size());
          continue;
        }
        Object output =
            file == null
                ? reply.duplicate()
                : new DefaultFileRegion(file.toFile(), 0, service.reply.length);
        if (service.mode == Mode.CLOSE) {
          context.writeAndFlush(output).addListener(ChannelFutureListener.CLOSE);
        } else {
          context.writeAndFlush(output, context.voidPromise());
        }
        service.replies.increment();
      }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable loadEnded) {
      context.close();
    }
  }

  /** Sends each frame back as it is. Netty has checked its UTF-8, and makes no string of it. */
  private final class MessageEcho extends ChannelInboundHandlerAdapter {
    @Override
    public void channelRead(ChannelHandlerContext context, Object frame) {
      context.writeAndFlush(frame, context.voidPromise());
      service.replies.increment();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable loadEnded) {
      context.close();
    }
  }

  private ChannelFuture echo() {
    var echo =
        new ChannelInboundHandlerAdapter() {
          @Override
          public void channelRead(ChannelHandlerContext context, Object message) {
            var packet = (DatagramPacket) message;
            context.write(
                new DatagramPacket(packet.content(), packet.sender()), context.voidPromise());
            service.replies.increment();
          }

          @Override
          public void channelReadComplete(ChannelHandlerContext context) {
            context.flush();
          }
        };
    return new Bootstrap()
        .group(loops)
        .channel(EpollDatagramChannel.class)
        .handler(echo)
        .bind(InetAddress.getLoopbackAddress(), 0);
  }
}
