import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.HttpResponseEncoder;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.AsciiString;
import io.netty.util.ReferenceCountUtil;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.concurrent.TimeUnit;

/**
 * GET /plaintext on Netty's HTTP codec: {@code java Plaintext PORT}.
 *
 * <p>It uses NIO, because Debian ships the epoll transport without its native library. Nothing is
 * aggregated, fields are not validated, and all the replies to one read share a flush.
 */
public final class Plaintext extends ChannelInboundHandlerAdapter {
    private static final byte[] HELLO = AsciiString.of("Hello, World!").toByteArray();
    private static final AsciiString LENGTH = AsciiString.of(Integer.toString(HELLO.length));
    private static final AsciiString NO_LENGTH = AsciiString.of("0");
    private static final AsciiString TEXT = AsciiString.of("text/plain; charset=utf-8");
    private static final DateTimeFormatter DATE =
            DateTimeFormatter.ofPattern("EEE, dd MMM yyyy HH:mm:ss 'GMT'", Locale.US).withZone(ZoneOffset.UTC);

    private static AsciiString date; // the one loop's own

    @Override
    public void channelRead(ChannelHandlerContext ctx, Object message) {
        if (message == LastHttpContent.EMPTY_LAST_CONTENT) {
            return;
        }
        if (!(message instanceof HttpRequest)) {
            ReferenceCountUtil.release(message);
            return;
        }
        HttpRequest request = (HttpRequest) message;
        if (request.decoderResult().isFailure()) {
            ctx.close();
        } else if (HttpUtil.isKeepAlive(request)) {
            ctx.write(answer(request), ctx.voidPromise());
        } else {
            ctx.write(answer(request)).addListener(ChannelFutureListener.CLOSE);
        }
    }

    private static FullHttpResponse answer(HttpRequest request) {
        if (!request.uri().equals("/plaintext")) {
            return response(HttpResponseStatus.NOT_FOUND, Unpooled.EMPTY_BUFFER, NO_LENGTH);
        }
        if (request.method() != HttpMethod.GET) {
            return response(HttpResponseStatus.METHOD_NOT_ALLOWED, Unpooled.EMPTY_BUFFER, NO_LENGTH);
        }
        return response(HttpResponseStatus.OK, Unpooled.wrappedBuffer(HELLO), LENGTH);
    }

    private static FullHttpResponse response(HttpResponseStatus status, ByteBuf body, AsciiString length) {
        HttpHeaders fields = new DefaultHttpHeaders(false)
                .add(HttpHeaderNames.DATE, date)
                .add(HttpHeaderNames.CONTENT_TYPE, TEXT)
                .add(HttpHeaderNames.CONTENT_LENGTH, length);
        return new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, status, body, fields, EmptyHttpHeaders.INSTANCE);
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext ctx) {
        ctx.flush();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext ctx, Throwable cause) {
        ctx.close();
    }

    private static void tick() {
        date = AsciiString.of(DATE.format(Instant.now()));
    }

    public static void main(String[] args) throws InterruptedException {
        // One loop for one core; it accepts too, with no hand-over from a boss.
        EventLoopGroup group = new NioEventLoopGroup(1);
        try {
            group.submit(Plaintext::tick).sync();
            group.scheduleAtFixedRate(Plaintext::tick, 1, 1, TimeUnit.SECONDS);
            new ServerBootstrap()
                    .group(group)
                    .channel(NioServerSocketChannel.class)
                    .childOption(ChannelOption.ALLOCATOR, PooledByteBufAllocator.DEFAULT)
                    .childHandler(new ChannelInitializer<Channel>() {
                        @Override
                        protected void initChannel(Channel channel) {
                            channel.pipeline().addLast(
                                    new HttpResponseEncoder(), new HttpRequestDecoder(4096, 8192, 8192, false), new Plaintext());
                        }
                    })
                    .bind("127.0.0.1", Integer.parseInt(args[0])).sync()
                    .channel().closeFuture().sync();
        } finally {
            group.shutdownGracefully();
        }
    }
}
