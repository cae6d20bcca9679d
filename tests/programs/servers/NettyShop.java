import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.util.concurrent.DefaultEventExecutorGroup;
import java.net.InetSocketAddress;

/** Shop, on a free port of loopback. */
public class NettyShop extends SimpleChannelInboundHandler<HttpRequest> {
  @Override
  protected void channelRead0(ChannelHandlerContext context, HttpRequest request) {
    if (Shop.FAULT.equals("leak")) context.alloc().directBuffer(1 << 20).writeLong(1);
    FullHttpResponse response = new DefaultFullHttpResponse(
        HttpVersion.HTTP_1_1, HttpResponseStatus.OK, Unpooled.wrappedBuffer(Shop.answer().getBytes()));
    response.headers().setInt("content-length", response.content().readableBytes());
    context.writeAndFlush(response);
  }

  public static void main(String[] args) throws Exception {
    DefaultEventExecutorGroup workers = new DefaultEventExecutorGroup(24);
    Channel server = new ServerBootstrap()
        .group(new NioEventLoopGroup(1), new NioEventLoopGroup(4))
        .channel(NioServerSocketChannel.class)
        .childHandler(new ChannelInitializer<Channel>() {
          @Override
          protected void initChannel(Channel channel) {
            channel.pipeline().addLast(new HttpServerCodec()).addLast(workers, new NettyShop());
          }
        })
        .bind("127.0.0.1", 0).sync().channel();
    System.out.println("port " + ((InetSocketAddress) server.localAddress()).getPort());
    server.closeFuture().sync();
  }
}
