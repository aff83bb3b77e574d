import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.CorruptedFrameException;
import io.netty.handler.codec.LengthFieldBasedFrameDecoder;
import io.netty.handler.codec.LengthFieldPrepender;
import io.netty.handler.codec.TooLongFrameException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.ByteOrder;

/**
 * Answers each line of its input with what Netty does. A line is
 *
 * <pre>decode|encode little_endian offset size adjust strip max_frame xHEX...</pre>
 *
 * with the pieces of a stream to decode, or one message to encode.
 */
public class Oracle {
    public static void main(String[] args) throws IOException {
        var in = new BufferedReader(new InputStreamReader(System.in));
        var out = new StringBuilder();
        for (String line; (line = in.readLine()) != null; ) {
            String[] words = line.split(" ");
            ByteOrder order = Boolean.parseBoolean(words[1]) ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN;
            int offset = Integer.parseInt(words[2]), size = Integer.parseInt(words[3]), adjust = Integer.parseInt(words[4]);
            int strip = Integer.parseInt(words[5]), maxFrame = Integer.parseInt(words[6]);
            if (words[0].equals("encode")) {
                out.append(encode(new LengthFieldPrepender(order, size, adjust, false), bytes(words[7])));
            } else {
                var decoder = new Decoder(order, maxFrame, offset, size, adjust, strip);
                var channel = new EmbeddedChannel(decoder);
                for (int i = 7; i < words.length; i++) {
                    channel.writeInbound(bytes(words[i]));
                }
                out.append(decoder.messages).append(decoder.end());
                channel.finishAndReleaseAll();
            }
            out.append('\n');
        }
        System.out.print(out);
    }

    static ByteBuf bytes(String word) {
        return Unpooled.wrappedBuffer(ByteBufUtil.decodeHexDump(word.substring(1)));
    }

    static String encode(LengthFieldPrepender prepender, ByteBuf message) {
        var channel = new EmbeddedChannel(prepender);
        if (channel.writeOneOutbound(message).cause() != null) {
            return "refused";
        }
        var frame = new StringBuilder("x");
        for (ByteBuf part; (part = channel.flushOutbound().readOutbound()) != null; part.release()) {
            frame.append(ByteBufUtil.hexDump(part));
        }
        return frame.toString();
    }

    /** Records the messages up to the first error, where loopgen closes and Netty would go on. */
    static class Decoder extends LengthFieldBasedFrameDecoder {
        final StringBuilder messages = new StringBuilder();
        String error;

        Decoder(ByteOrder order, int maxFrame, int offset, int size, int adjust, int strip) {
            super(order, maxFrame, offset, size, adjust, strip, true);
        }

        @Override
        protected Object decode(ChannelHandlerContext ctx, ByteBuf in) throws Exception {
            try {
                if (error == null && super.decode(ctx, in) instanceof ByteBuf message) {
                    messages.append('x').append(ByteBufUtil.hexDump(message)).append(' ');
                    return message;
                }
            } catch (TooLongFrameException e) {
                error = "too_long";
            } catch (CorruptedFrameException e) {
                error = "malformed";
            }
            return null;
        }

        String end() {
            return error != null ? error : actualReadableBytes() > 0 ? "partial" : "end";
        }
    }
}
