import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http2.AbstractHttp2ConnectionHandlerBuilder;
import io.netty.handler.codec.http2.DefaultHttp2Connection;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.DefaultHttp2RemoteFlowController;
import io.netty.handler.codec.http2.Http2Connection;
import io.netty.handler.codec.http2.Http2ConnectionDecoder;
import io.netty.handler.codec.http2.Http2ConnectionEncoder;
import io.netty.handler.codec.http2.Http2ConnectionHandler;
import io.netty.handler.codec.http2.Http2FrameAdapter;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2Settings;
import io.netty.handler.codec.http2.UniformStreamByteDistributor;
import io.netty.util.AsciiString;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.concurrent.TimeUnit;

/**
 * GET /plaintext on Netty's HTTP/2 codec, with prior knowledge: {@code java Plaintext PORT}.
 *
 * <p>It listens to frames, which spares the multiplexer's channel for each stream. Fields are not
 * validated, priorities are ignored, and all the replies to one read share a flush.
 */
public final class Plaintext extends Http2FrameAdapter {
    private static final ByteBuf HELLO =
            Unpooled.unreleasableBuffer(Unpooled.directBuffer().writeBytes(AsciiString.of("Hello, World!").toByteArray()));
    private static final AsciiString PATH = AsciiString.of("/plaintext");
    private static final DateTimeFormatter DATE =
            DateTimeFormatter.ofPattern("EEE, dd MMM yyyy HH:mm:ss 'GMT'", Locale.US).withZone(ZoneOffset.UTC);

    private static Http2Headers ok; // the one loop's own

    private final Http2ConnectionEncoder encoder;

    private Plaintext(Http2ConnectionEncoder encoder) {
        this.encoder = encoder;
    }

    @Override
    public void onHeadersRead(ChannelHandlerContext ctx, int stream, Http2Headers request,
            int dependency, short weight, boolean exclusive, int padding, boolean ends) {
        if (!PATH.contentEquals(request.path())) {
            encoder.writeHeaders(ctx, stream, head(HttpResponseStatus.NOT_FOUND), 0, true, ctx.newPromise());
        } else if (!HttpMethod.GET.asciiName().contentEquals(request.method())) {
            encoder.writeHeaders(ctx, stream, head(HttpResponseStatus.METHOD_NOT_ALLOWED), 0, true, ctx.newPromise());
        } else {
            encoder.writeHeaders(ctx, stream, ok, 0, false, ctx.newPromise());
            encoder.writeData(ctx, stream, HELLO.duplicate(), 0, true, ctx.newPromise());
        }
    }

    private static Http2Headers head(HttpResponseStatus status) {
        return new DefaultHttp2Headers(false).status(status.codeAsText());
    }

    private static void tick() {
        ok = head(HttpResponseStatus.OK)
                .add(HttpHeaderNames.DATE, AsciiString.of(DATE.format(Instant.now())))
                .add(HttpHeaderNames.CONTENT_TYPE, AsciiString.of("text/plain; charset=utf-8"))
                .add(HttpHeaderNames.CONTENT_LENGTH, AsciiString.of(Integer.toString(HELLO.readableBytes())));
    }

    private static final class Builder extends AbstractHttp2ConnectionHandlerBuilder<Http2ConnectionHandler, Builder> {
        Http2ConnectionHandler handler() {
            Http2Connection connection = new DefaultHttp2Connection(true);
            connection.remote().flowController(
                    new DefaultHttp2RemoteFlowController(connection, new UniformStreamByteDistributor(connection)));
            return connection(connection).validateHeaders(false).build();
        }

        @Override
        protected Http2ConnectionHandler build(Http2ConnectionDecoder decoder, Http2ConnectionEncoder encoder, Http2Settings settings) {
            decoder.frameListener(new Plaintext(encoder));
            return new Http2ConnectionHandler(decoder, encoder, settings) {
                @Override
                public void exceptionCaught(ChannelHandlerContext ctx, Throwable cause) {
                    ctx.close();
                }
            };
        }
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
                            channel.pipeline().addLast(new Builder().handler());
                        }
                    })
                    .bind("127.0.0.1", Integer.parseInt(args[0])).sync()
                    .channel().closeFuture().sync();
        } finally {
            group.shutdownGracefully();
        }
    }
}
