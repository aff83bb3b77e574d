//go:build linux

package protocols

import (
	"encoding/binary"
	"strings"
	"testing"
)

// A message is a frame, and who can read and write it. The generated codec is first.
type message struct {
	name     string
	frame    []byte
	entrants []entrant
}

func (m message) contestants(tb testing.TB) []contestant {
	var all []contestant
	for _, enter := range m.entrants {
		all = append(all, enter(tb, m.frame))
	}
	return all
}

var modbusMessages = []message{
	{"request", modbusFrame(3, "\x00\x6b\x00\x0a"), []entrant{generatedRequest, handRequest, reflected[readRequest]}},
	{"reply_10", modbusFrame(3, "\x14"+filler(20)), []entrant{generatedResponse, handResponse, reflected[readReply[[10]uint16]]}},
	{"reply_125", modbusFrame(3, "\xfa"+filler(250)), []entrant{generatedResponse, handResponse, reflected[readReply[[125]uint16]]}},
	{"store_10", modbusFrame(16, "\x00\x6b\x00\x0a\x14"+filler(20)), []entrant{generatedRequest, handRequest, reflected[writeRequest]}},
}

var mqttEntrants = []entrant{generatedPacket, handPacket, pahoPacket}

var mqttMessages = []message{
	{"publish_64", mqttFrame(0x32, topic+packetID+filler(64)), mqttEntrants},
	{"publish_1KiB", mqttFrame(0x32, topic+packetID+filler(1024)), mqttEntrants},
	{"puback", mqttFrame(0x40, packetID), append(mqttEntrants, reflected[pubAck])},
	{"connect", mqttFrame(0x10, sized("MQTT")+"\x04\xc2\x00\x3c"+sized("thermostat-0042")+sized("building-7")+sized(filler(16))), mqttEntrants},
	{"subscribe", mqttFrame(0x82, packetID+sized("sensors/+/temperature")+"\x01"+sized("alerts/#")+"\x00"), mqttEntrants},
}

const packetID = "\x01\x02"

var topic = sized("sensors/kitchen/temperature")

// These are the messages that encoding/binary can express.
type (
	modbusHeader struct {
		Txn, Protocol, Length uint16
		Unit, Function        uint8
	}
	readRequest struct {
		Header       modbusHeader
		Start, Count uint16
	}
	readReply[Array any] struct {
		Header modbusHeader
		Size   uint8
		Values Array
	}
	writeRequest struct {
		Header       modbusHeader
		Start, Count uint16
		Size         uint8
		Values       [10]uint16
	}
	pubAck struct {
		First, Length uint8
		ID            uint16
	}
)

func modbusFrame(function byte, body string) []byte {
	return append([]byte{0x12, 0x34, 0, 0, 0, byte(2 + len(body)), 17, function}, body...)
}

func mqttFrame(first byte, body string) []byte {
	return append(binary.AppendUvarint([]byte{first}, uint64(len(body))), body...)
}

func sized(s string) string { return string([]byte{byte(len(s) >> 8), byte(len(s))}) + s }

func filler(n int) string {
	var b strings.Builder
	for i := range n {
		b.WriteByte(byte(i*37 + 1))
	}
	return b.String()
}
