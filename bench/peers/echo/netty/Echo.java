import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.util.ByteProcessor;
import java.util.List;

/**
 * The line echo on Netty: {@code java Echo PORT}.
 *
 * <p>It uses NIO, because Debian ships the epoll transport without its native library. It frames
 * lines itself, because LineBasedFrameDecoder costs a slice and a pipeline call for each.
 */
public final class Echo extends ByteToMessageDecoder {
    private static final int MAX_LINE = 64 << 10;

    @Override
    protected void decode(ChannelHandlerContext ctx, ByteBuf in, List<Object> unused) {
        ByteBuf out = null;
        int start = in.readerIndex();
        int limit = in.writerIndex();
        for (int end; start < limit && (end = in.forEachByte(start, limit - start, ByteProcessor.FIND_LF)) >= 0; ) {
            int length = end > start && in.getByte(end - 1) == '\r' ? end - start - 1 : end - start;
            if (length > MAX_LINE) {
                break;
            }
            if (out == null) {
                out = ctx.alloc().ioBuffer(limit - start);
            }
            out.writeBytes(in, start, length).writeByte('\n');
            start = end + 1;
        }
        in.readerIndex(start);
        if (out != null) {
            ctx.write(out, ctx.voidPromise());
        }
        if (limit - start > MAX_LINE + 1) {
            in.readerIndex(limit);
            ctx.close();
        }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext ctx) throws Exception {
        ctx.flush();
        super.channelReadComplete(ctx);
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext ctx, Throwable cause) {
        ctx.close();
    }

    public static void main(String[] args) throws InterruptedException {
        // One loop for one core; it accepts too, with no hand-over from a boss.
        EventLoopGroup group = new NioEventLoopGroup(1);
        try {
            new ServerBootstrap()
                    .group(group)
                    .channel(NioServerSocketChannel.class)
                    .childOption(ChannelOption.ALLOCATOR, PooledByteBufAllocator.DEFAULT)
                    .childHandler(new ChannelInitializer<Channel>() {
                        @Override
                        protected void initChannel(Channel channel) {
                            channel.pipeline().addLast("echo", new Echo());
                        }
                    })
                    .bind("127.0.0.1", Integer.parseInt(args[0])).sync()
                    .channel().closeFuture().sync();
        } finally {
            group.shutdownGracefully();
        }
    }
}
