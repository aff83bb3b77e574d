package main

import (
	"encoding/binary"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/loopgen/loopgen/examples/modbus/modbus"
	"github.com/loopgen/loopgen/generated/plc"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/codectest"
	"github.com/loopgen/loopgen/runtime/codec/wire"
	"github.com/loopgen/loopgen/runtime/looptest"
)

// These frames are built by hand, so that they do not share a mistake with the spec.

// withHeader puts transaction 0x1234 and unit 0x11 before a function and its body.
func withHeader(pdu string) string {
	return string(binary.BigEndian.AppendUint16([]byte{0x12, 0x34, 0, 0}, uint16(1+len(pdu)))) + "\x11" + pdu
}

func frame(digits string) string { return withHeader(codectest.Hex(digits)) }

type exchange struct{ request, response string }

// The exchanges of a script follow one another on a new device.
var scripts = map[string][]exchange{
	"all starts at zero": {
		{"01 0000 07d0", "01 fa" + strings.Repeat("00", 250)},
		{"02 ffff 0001", "02 01 00"},
		{"03 ff83 007d", "03 fa" + strings.Repeat("00", 250)},
		{"04 0000 0001", "04 02 0000"},
	},
	"coils": {
		{"0f 0013 000a 02 cd01", "0f 0013 000a"},
		{"01 0013 000a", "01 02 cd01"},
		{"01 0014 0003", "01 01 06"},
		{"05 0014 ff00", "05 0014 ff00"},
		{"05 0013 0000", "05 0013 0000"},
		{"02 0012 0009", "02 02 9c01"},
		{"03 0013 0002", "03 04 0000 0000"},
		{"0f 0100 0002 01 ff", "0f 0100 0002"}, // the padding is no coil's
		{"01 0100 0008", "01 01 03"},
		{"0f f850 07b0 f6" + strings.Repeat("ff", 246), "0f f850 07b0"},
		{"01 ffff 0001", "01 01 01"},
	},
	"registers": {
		{"10 0001 0002 04 000a 0102", "10 0001 0002"},
		{"06 0003 beef", "06 0003 beef"},
		{"03 0000 0005", "03 0a 0000 000a 0102 beef 0000"},
		{"04 0002 0002", "04 04 0102 beef"},
		{"01 0000 0008", "01 01 00"},
		{"10 ff85 007b f6" + strings.Repeat("abcd", 123), "10 ff85 007b"},
		{"06 ffff 0001", "06 ffff 0001"},
		{"03 fffe 0002", "03 04 abcd 0001"},
	},
	"illegal function": {
		{"00", "80 01"},
		{"07", "87 01"},
		{"2b 0e 01 00", "ab 01"},
		{"83 0000 0000", "83 01"},
	},
	"illegal address": {
		{"01 ffff 0002", "81 02"},
		{"02 f831 07d0", "82 02"},
		{"03 ff84 007d", "83 02"},
		{"04 ffff 0002", "84 02"},
		{"0f ffff 0002 01 03", "8f 02"},
		{"10 ffff 0002 04 0001 0002", "90 02"},
		{"01 ffff 0001", "01 01 00"},
		{"03 ffff 0001", "03 02 0000"},
	},
	"illegal count, whatever the address": {
		{"01 ffff 0000", "81 03"},
		{"01 ffff 07d1", "81 03"},
		{"02 ffff 07d1", "82 03"},
		{"03 ffff 0000", "83 03"},
		{"03 ffff 007e", "83 03"},
		{"04 ffff 007e", "84 03"},
		{"0f ffff 0000 00", "8f 03"},
		{"0f ffff 07b1 f7" + strings.Repeat("00", 247), "8f 03"},
		{"10 ffff 0000 00", "90 03"},
		{"10 ffff 007c 02 0000", "90 03"},
	},
	"illegal value": {
		{"05 0000 0001", "85 03"},
		{"05 0000 00ff", "85 03"},
		{"01 0000 0001", "01 01 00"},
	},
	"byte count that disagrees": {
		{"0f 0000 0009 01 ff", "8f 03"},
		{"0f 0000 0008 02 ffff", "8f 03"},
		{"0f 0000 0009 01 ffff", "8f 03"},
		{"10 0000 0002 02 0001", "90 03"},
		{"10 0000 0001 04 0001 0002", "90 03"},
		{"10 0000 0001 03 0001", "90 03"},
		{"10 ffff 0002 03 0001 00", "90 03"},
		{"01 0000 0008", "01 01 00"},
		{"03 0000 0001", "03 02 0000"},
	},
	"body that is cut or too long": {
		{"03", "83 03"},
		{"03 0000 00", "83 03"},
		{"03 0000 0001 00", "83 03"},
		{"06 0000", "86 03"},
		{"06 0000 0001 00", "86 03"},
		{"0f 0000 0009 02 ff", "8f 03"},
		{"10 0000 0002", "90 03"},
		{"10 0000 0002 04 0001", "90 03"},
		{"10 0000 0001 02 0001 00", "90 03"},
		{"03 0000 0001", "03 02 0000"},
	},
}

func simulate(t *testing.T, name string, test func(*looptest.Network[*plc.Server])) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) { test(looptest.Start(t, plc.New, plc.Config{Threads: 2})) })
	})
}

func TestScripts(t *testing.T) {
	for name, script := range scripts {
		simulate(t, name+", each from a new client", func(n *looptest.Network[*plc.Server]) {
			for _, e := range script {
				c := n.Dial()
				c.Trickle(frame(e.request))
				c.Expect(frame(e.response))
			}
		})
		simulate(t, name+", in one write", func(n *looptest.Network[*plc.Server]) {
			var requests, responses string
			for _, e := range script {
				requests, responses = requests+frame(e.request), responses+frame(e.response)
			}
			c := n.Dial()
			c.Send(requests)
			c.Expect(responses)
		})
	}
}

func TestBadHeaderCloses(t *testing.T) {
	for name, header := range map[string]string{
		"another protocol": "0001 0001 0006 11 03 0000 0001",
		"no function":      "0001 0000 0001 11",
		"too long":         "0001 0000 00ff",
	} {
		simulate(t, name, func(n *looptest.Network[*plc.Server]) {
			c := n.Dial()
			c.Send(frame("06 0000 0001") + codectest.Hex(header))
			c.Expect(frame("06 0000 0001"))
			c.ExpectEOF()
		})
	}
}

func TestNoClientSeesHalfAWrite(t *testing.T) {
	testkit.NoLeaks(t)
	srv, err := plc.New(plc.Config{Addr: "127.0.0.1:0", Threads: 4, Logger: testkit.NewLog(t).Logger()})
	testkit.Must(t, err)
	testkit.Start(t, srv)
	var clients sync.WaitGroup
	for id := range uint16(4) {
		write, err := modbus.Request{Body: modbus.WriteRegisters{Values: slices.Repeat([]uint16{id}, 123)}.RequestBody()}.MarshalBinary()
		testkit.Must(t, err)
		both, err := modbus.Request{Body: modbus.ReadRegisters{Count: 123}.RequestBody()}.AppendBinary(write)
		testkit.Must(t, err)
		const rounds = 100
		c := testkit.Dial(t, srv.Addr())
		clients.Go(func() {
			if _, err := c.Write(slices.Repeat(both, rounds)); err != nil {
				t.Error(err)
			}
			responses := wire.NewReader(c, new(modbus.ClientCodec).Decode)
			for i := range 2 * rounds {
				m, err := responses.Read()
				if err != nil || len(slices.Compact(m.Body.Registers.Values)) != i%2 {
					t.Errorf("response %d: %v, %v", i, m, err)
					return
				}
			}
		})
	}
	clients.Wait()
}
