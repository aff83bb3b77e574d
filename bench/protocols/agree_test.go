//go:build linux

package protocols

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/loopgen/loopgen/bench/protocols/handmodbus"
	"github.com/loopgen/loopgen/bench/protocols/handmqtt"
	"github.com/loopgen/loopgen/examples/modbus/modbus"
	"github.com/loopgen/loopgen/internal/e2e/mqtt/mqtt"
	"github.com/loopgen/loopgen/runtime/codec"
)

// The comparison is fair only if the hand-written codecs do the generated ones' work.

func TestHandWrittenModbusAgrees(t *testing.T) {
	frames := append(framesOf(modbusMessages),
		modbusFrame(1, "\x00\x13\x07\xd0"), modbusFrame(2, "\x00\x13\x00\x01"), modbusFrame(4, "\x00\x08\x00\x7d"),
		modbusFrame(5, "\x00\xac\xff\x00"), modbusFrame(6, "\x00\x01\x00\x03"), modbusFrame(43, ""),
		modbusFrame(15, "\x00\x13\x00\x0a\x02\xcd\x01"), modbusFrame(15, "\x00\x13\x07\xb0\xf6"+filler(246)),
		modbusFrame(15, "\x00\x13\x07\xb1\xf7"+filler(247)), modbusFrame(16, "\x00\x01\x00\x7b\xf6"+filler(246)),
		modbusFrame(15, "\x00\x13\x00\x00\x00"), modbusFrame(16, "\x00\x13\x00\x00\x00"),
		modbusFrame(1, "\x03\xcd\x6b\x05"), modbusFrame(2, "\xfb"+filler(251)), modbusFrame(4, "\x00"),
		modbusFrame(15, "\x00\x13\x00\x0a"), modbusFrame(16, "\x00\x01\x00\x02"), modbusFrame(0x83, "\x02"),
	)
	server, client := new(modbus.Codec), new(modbus.ClientCodec)
	handServer, handClient := new(handmodbus.Codec), new(handmodbus.ClientCodec)
	t.Run("requests", func(t *testing.T) {
		agree(t, frames, judge(server.Decode, client.Encode), judge(handServer.Decode, handClient.Encode))
	})
	t.Run("responses", func(t *testing.T) {
		agree(t, frames, judge(client.Decode, server.Encode), judge(handClient.Decode, handServer.Encode))
	})
}

func TestHandWrittenMQTTAgrees(t *testing.T) {
	frames := append(framesOf(mqttMessages),
		mqttFrame(0x10, sized("MQTT")+"\x04\x34\x00\x00"+sized("")+sized("é")+sized("gone")),
		mqttFrame(0x20, "\x01\x05"), mqttFrame(0x39, sized("a")), mqttFrame(0x34, sized("a")+"\x00\x01"),
		mqttFrame(0x50, "\x00\x01"), mqttFrame(0x62, packetID), mqttFrame(0x70, packetID), mqttFrame(0xb0, packetID),
		mqttFrame(0x90, "\x00\x01\x00\x02\x80"), mqttFrame(0xa2, "\x00\x01"+sized("a")+topic),
		mqttFrame(0x30, sized("")), mqttFrame(0x82, packetID+sized("")+"\x00"), mqttFrame(0xa2, packetID),
		mqttFrame(0xc0, ""), mqttFrame(0xd0, ""), mqttFrame(0xe0, ""),
		[]byte("\x30\x83\x80\x80\x00"+sized("a")), []byte("\x30\x83\x80\x80\x80\x00"+sized("a")),
	)
	for _, limit := range []int{0, 64} {
		c, byHand := &mqtt.Codec{MaxFrame: limit}, &handmqtt.Codec{MaxFrame: limit}
		agree(t, frames, judge(c.Decode, c.Encode), judge(byHand.Decode, byHand.Encode))
	}
}

func framesOf(messages []message) (frames [][]byte) {
	for _, m := range messages {
		frames = append(frames, m.frame)
	}
	return frames
}

// A verdict is what a codec makes of all of a connection's input.
type verdict struct {
	outcome   string
	size      int
	rewritten []byte
}

func judge[M any](decode func([]byte, bool) (M, int, error), encode func([]byte, M) ([]byte, error)) func([]byte) verdict {
	return func(in []byte) verdict {
		m, size, err := decode(in, true)
		switch {
		case errors.Is(err, codec.ErrBadMessage):
			return verdict{outcome: "a bad message", size: size}
		case err != nil:
			return verdict{outcome: "a broken stream"}
		case size == 0:
			return verdict{outcome: "nothing"}
		}
		// Dirty room shows a byte that writing skips.
		out, err := encode(bytes.Repeat([]byte{0xff}, len(in)+1)[:1], m)
		if err != nil {
			return verdict{outcome: "a message that it cannot write", size: size}
		}
		return verdict{"a message", size, out}
	}
}

func agree(t *testing.T, frames [][]byte, generated, hand func([]byte) verdict) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	for _, frame := range frames {
		for i := range 4000 {
			in := slices.Clone(frame)
			for range min(i, 1+i%3) {
				in = mutate(random, in)
			}
			in = slices.Clip(in)
			want, got := generated(in), hand(in)
			if got.outcome != want.outcome || got.size != want.size || !bytes.Equal(got.rewritten, want.rewritten) {
				t.Fatalf("in %x\ngenerated: %s of %d bytes %x\n     hand: %s of %d bytes %x",
					in, want.outcome, want.size, want.rewritten, got.outcome, got.size, got.rewritten)
			}
		}
	}
}

func mutate(random *rand.Rand, in []byte) []byte {
	if len(in) == 0 {
		return in
	}
	at := random.IntN(len(in))
	if random.IntN(2) == 0 {
		at %= 14 // where most of the checks are
	}
	switch random.IntN(8) {
	case 0:
		return in[:at]
	case 1:
		return slices.Insert(in, at+1, byte(random.Uint32()))
	case 2:
		return slices.Delete(in, at, at+1)
	case 3:
		in[at] = 0
	case 4:
		in[at]++
	case 5:
		in[at]--
	case 6:
		in[at] ^= 1 << random.IntN(8)
	default:
		in[at] = byte(random.Uint32())
	}
	return in
}
