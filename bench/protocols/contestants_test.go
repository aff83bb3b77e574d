//go:build linux

package protocols

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"testing"

	"github.com/eclipse/paho.mqtt.golang/packets"

	"github.com/loopgen/loopgen/bench/protocols/handmodbus"
	"github.com/loopgen/loopgen/bench/protocols/handmqtt"
	"github.com/loopgen/loopgen/examples/modbus/modbus"
	"github.com/loopgen/loopgen/internal/e2e/mqtt/mqtt"
	"github.com/loopgen/loopgen/internal/testkit"
)

const generated, hand = "generated", "hand"

// A contestant reads or writes one message n times. Each has loops of its own, since
// a shared one, even if generic, would not call the codec directly as a pipeline does.
type contestant struct {
	name  string
	read  func(in []byte, n int) error
	write func(out []byte, n int) ([]byte, error) // over out each time
}

// An entrant makes a contestant, which writes what it has read from frame.
type entrant func(tb testing.TB, frame []byte) contestant

var errSize = errors.New("read less than the frame")

// sink keeps the compiler from leaving out what is read.
var sink int

func generatedRequest(tb testing.TB, frame []byte) contestant {
	message, _, err := new(modbus.Codec).Decode(frame, true)
	testkit.Must(tb, err)
	decoder, encoder := new(modbus.Codec), new(modbus.ClientCodec)
	read := func(in []byte, n int) error {
		sum := 0
		for range n {
			m, size, err := decoder.Decode(in, false)
			if err != nil || size != len(in) {
				return cmp.Or(err, errSize)
			}
			sum += int(m.Txn) + int(m.Body.ReadRegisters.Count) + len(m.Body.WriteRegisters.Values)
		}
		sink = sum
		return nil
	}
	write := func(out []byte, n int) (_ []byte, err error) {
		for i := 0; i < n && err == nil; i++ {
			out, err = encoder.Encode(out[:0], message)
		}
		return out, err
	}
	return contestant{generated, read, write}
}

func handRequest(tb testing.TB, frame []byte) contestant {
	message, _, err := new(handmodbus.Codec).Decode(frame, true)
	testkit.Must(tb, err)
	decoder, encoder := new(handmodbus.Codec), new(handmodbus.ClientCodec)
	read := func(in []byte, n int) error {
		sum := 0
		for range n {
			m, size, err := decoder.Decode(in, false)
			if err != nil || size != len(in) {
				return cmp.Or(err, errSize)
			}
			sum += int(m.Txn) + int(m.Value) + len(m.Registers)
		}
		sink = sum
		return nil
	}
	write := func(out []byte, n int) (_ []byte, err error) {
		for i := 0; i < n && err == nil; i++ {
			out, err = encoder.Encode(out[:0], message)
		}
		return out, err
	}
	return contestant{hand, read, write}
}

func generatedResponse(tb testing.TB, frame []byte) contestant {
	message, _, err := new(modbus.ClientCodec).Decode(frame, true)
	testkit.Must(tb, err)
	decoder, encoder := new(modbus.ClientCodec), new(modbus.Codec)
	read := func(in []byte, n int) error {
		sum := 0
		for range n {
			m, size, err := decoder.Decode(in, false)
			if err != nil || size != len(in) {
				return cmp.Or(err, errSize)
			}
			sum += int(m.Txn) + len(m.Body.Registers.Values)
		}
		sink = sum
		return nil
	}
	write := func(out []byte, n int) (_ []byte, err error) {
		for i := 0; i < n && err == nil; i++ {
			out, err = encoder.Encode(out[:0], message)
		}
		return out, err
	}
	return contestant{generated, read, write}
}

func handResponse(tb testing.TB, frame []byte) contestant {
	message, _, err := new(handmodbus.ClientCodec).Decode(frame, true)
	testkit.Must(tb, err)
	decoder, encoder := new(handmodbus.ClientCodec), new(handmodbus.Codec)
	read := func(in []byte, n int) error {
		sum := 0
		for range n {
			m, size, err := decoder.Decode(in, false)
			if err != nil || size != len(in) {
				return cmp.Or(err, errSize)
			}
			sum += int(m.Txn) + len(m.Registers)
		}
		sink = sum
		return nil
	}
	write := func(out []byte, n int) (_ []byte, err error) {
		for i := 0; i < n && err == nil; i++ {
			out, err = encoder.Encode(out[:0], message)
		}
		return out, err
	}
	return contestant{hand, read, write}
}

func generatedPacket(tb testing.TB, frame []byte) contestant {
	message, _, err := new(mqtt.Codec).Decode(frame, true)
	testkit.Must(tb, err)
	decoder, encoder := new(mqtt.Codec), new(mqtt.Codec)
	read := func(in []byte, n int) error {
		sum := 0
		for range n {
			m, size, err := decoder.Decode(in, false)
			if err != nil || size != len(in) {
				return cmp.Or(err, errSize)
			}
			sum += int(m.Kind) + int(m.Body.PubAck.ID) + len(m.Body.Publish.Payload)
		}
		sink = sum
		return nil
	}
	write := func(out []byte, n int) (_ []byte, err error) {
		for i := 0; i < n && err == nil; i++ {
			out, err = encoder.Encode(out[:0], message)
		}
		return out, err
	}
	return contestant{generated, read, write}
}

func handPacket(tb testing.TB, frame []byte) contestant {
	message, _, err := new(handmqtt.Codec).Decode(frame, true)
	testkit.Must(tb, err)
	decoder, encoder := new(handmqtt.Codec), new(handmqtt.Codec)
	read := func(in []byte, n int) error {
		sum := 0
		for range n {
			m, size, err := decoder.Decode(in, false)
			if err != nil || size != len(in) {
				return cmp.Or(err, errSize)
			}
			sum += int(m.Kind) + int(m.ID) + len(m.Payload)
		}
		sink = sum
		return nil
	}
	write := func(out []byte, n int) (_ []byte, err error) {
		for i := 0; i < n && err == nil; i++ {
			out, err = encoder.Encode(out[:0], message)
		}
		return out, err
	}
	return contestant{hand, read, write}
}

// reflected reads into a T, whose fields are those on the wire.
func reflected[T any](tb testing.TB, frame []byte) contestant {
	message := new(T)
	read := func(in []byte, n int) error {
		for range n {
			if size, err := binary.Decode(in, binary.BigEndian, message); err != nil || size != len(in) {
				return cmp.Or(err, errSize)
			}
		}
		return nil
	}
	testkit.Must(tb, read(frame, 1))
	write := func(out []byte, n int) (_ []byte, err error) {
		for i := 0; i < n && err == nil; i++ {
			out, err = binary.Append(out[:0], binary.BigEndian, message)
		}
		return out, err
	}
	return contestant{"reflect", read, write}
}

func pahoPacket(tb testing.TB, frame []byte) contestant {
	reader, buffer := bytes.NewReader(frame), new(bytes.Buffer)
	message, err := packets.ReadPacket(reader)
	testkit.Must(tb, err)
	read := func(in []byte, n int) error {
		sum := 0
		for range n {
			reader.Reset(in)
			m, err := packets.ReadPacket(reader)
			if err != nil || reader.Len() != 0 {
				return cmp.Or(err, errSize)
			}
			sum += int(m.Details().MessageID)
		}
		sink = sum
		return nil
	}
	write := func(_ []byte, n int) (_ []byte, err error) {
		for i := 0; i < n && err == nil; i++ {
			buffer.Reset()
			err = message.Write(buffer)
		}
		return buffer.Bytes(), err
	}
	return contestant{"paho", read, write}
}
