package mqtt_test

import (
	"encoding/binary"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/mqtt/mqtt"
	"github.com/loopgen/loopgen/internal/testkit/codectest"
)

var (
	toServer = codectest.NewDirection(new(mqtt.ClientCodec).Encode, mqtt.Codec{}, mqtt.MaxFrame)
	toClient = codectest.NewDirection(new(mqtt.Codec).Encode, mqtt.ClientCodec{}, mqtt.MaxFrame)
)

// packet puts the fixed header before the parts.
func packet(first byte, parts ...string) string {
	rest := strings.Join(parts, "")
	return string(binary.AppendUvarint([]byte{first}, uint64(len(rest)))) + rest
}

func sized(s string) string { return string(binary.BigEndian.AppendUint16(nil, uint16(len(s)))) + s }

// Where the standard has a figure with an example, the bytes are those.
var examples = []struct {
	frame string
	body  mqtt.PacketBody
}{
	{packet(0x10, "\x00\x04MQTT\x04\xce\x00\x0a", sized("id"), sized("a/b"), sized("\xffgone"), sized("A\xf0\xaa\x9b\x94"), sized("\x00")), mqtt.Connect{
		Level: 4, HasUser: true, HasPassword: true, WillQos: 1, HasWill: true, CleanSession: true, KeepAlive: 10,
		ClientID: []byte("id"), WillTopic: []byte("a/b"), WillMessage: []byte("\xffgone"), User: []byte("A\U0002a6d4"), Password: []byte{0},
	}.PacketBody()},
	{"\x10\x0c\x00\x04MQTT\x04\x02\x00\x00\x00\x00", mqtt.Connect{Level: 4, CleanSession: true}.PacketBody()},
	{"\x20\x02\x01\x00", mqtt.ConnAck{SessionPresent: true}.PacketBody()},
	{"\x20\x02\x00\x05", mqtt.ConnAck{Code: mqtt.ConnectCodeNotAuthorized}.PacketBody()},
	{"\x31\x07\x00\x03a/bhi", mqtt.Publish{Retain: true, Topic: []byte("a/b"), Payload: []byte("hi")}.PacketBody()},
	{"\x3c\x07\x00\x03a/b\x00\x0a", mqtt.Publish{Dup: true, Qos: 2, Topic: []byte("a/b"), ID: 10}.PacketBody()},
	{"\x40\x02\x01\x02", mqtt.PubAck{ID: 258}.PacketBody()},
	{"\x50\x02\x01\x02", mqtt.PubRec{ID: 258}.PacketBody()},
	{"\x62\x02\x01\x02", mqtt.PubRel{ID: 258}.PacketBody()},
	{"\x70\x02\x01\x02", mqtt.PubComp{ID: 258}.PacketBody()},
	{"\x82\x0e\x00\x0a\x00\x03a/b\x01\x00\x03c/d\x02", mqtt.Subscribe{
		ID: 10, Subscriptions: []mqtt.Subscription{{Filter: []byte("a/b"), Qos: 1}, {Filter: []byte("c/d"), Qos: 2}},
	}.PacketBody()},
	{"\x90\x05\x00\x0a\x00\x02\x80", mqtt.SubAck{ID: 10, Grants: []mqtt.Grant{mqtt.GrantAtMostOnce, mqtt.GrantExactlyOnce, mqtt.GrantFailure}}.PacketBody()},
	{"\xa2\x0c\x00\x0a\x00\x03a/b\x00\x03c/d", mqtt.Unsubscribe{ID: 10, Filters: [][]byte{[]byte("a/b"), []byte("c/d")}}.PacketBody()},
	{"\xb0\x02\x00\x0a", mqtt.UnsubAck{ID: 10}.PacketBody()},
	{"\xc0\x00", mqtt.PingReq{}.PacketBody()},
	{"\xd0\x00", mqtt.PingResp{}.PacketBody()},
	{"\xe0\x00", mqtt.Disconnect{}.PacketBody()},
}

func TestEveryPacket(t *testing.T) {
	for _, e := range examples {
		p := mqtt.Packet{Kind: e.frame[0] >> 4, Body: e.body}
		toServer.Same(t, e.frame, p)
		toClient.Same(t, e.frame, p)
	}
}

// The lengths are the edges in table 2.4 of the standard.
func TestRemainingLength(t *testing.T) {
	for length, digits := range map[int]string{
		127: "7f", 128: "80 01", 16383: "ff 7f", 16384: "80 80 01", 2097151: "ff ff 7f", 2097152: "80 80 80 01",
	} {
		payload := strings.Repeat("x", length-3)
		body := mqtt.Publish{Topic: []byte("t"), Payload: []byte(payload)}.PacketBody()
		toServer.Same(t, "\x30"+codectest.Hex(digits)+sized("t")+payload, mqtt.Packet{Kind: 3, Body: body})
	}
	if _, n, err := new(mqtt.Codec).Decode([]byte("\x30\xff\xff\xff\x7f"), false); n != 0 || err != nil {
		t.Errorf("the greatest length gave %d, %v; want a wait for more", n, err)
	}
	toServer.Refuses(t, "\x30\x80\x80\x80\x80", "Publish.length")
}

func TestReservedFlags(t *testing.T) {
	for _, e := range examples {
		if e.body.Case == mqtt.PacketBodyPublish {
			continue
		}
		name, _, _ := strings.Cut(e.body.String(), "{")
		for bit := range 4 {
			toServer.Refuses(t, string([]byte{e.frame[0] ^ 1<<bit})+e.frame[1:], name+".flags")
		}
	}
}

func TestMalformedPackets(t *testing.T) {
	for frame, field := range map[string]string{
		"\x00\x00": "Packet.kind",
		"\xf0\x00": "Packet.kind",
		packet(0x10, sized("MQTX"), "\x04\x02\x00\x00", sized("")):               "Connect.protocol",
		packet(0x10, sized("MQTT"), "\x04\x03\x00\x00", sized("")):               "Connect.reserved",
		packet(0x10, sized("MQTT"), "\x04\x1e\x00\x00", sized("")):               "Connect.will_qos",
		packet(0x10, sized("MQTT"), "\x04\x82\x00\x00", sized("")):               "Connect.user",
		packet(0x10, sized("MQTT"), "\x04\x02\x00\x00", sized(""), sized("ada")): "Connect",
		packet(0x20, "\x02\x00"):                     "ConnAck.reserved",
		packet(0x20, "\x00\x06"):                     "ConnAck.code",
		packet(0x36, sized("t"), "\x00\x01"):         "Publish.qos",
		packet(0x32, sized("t"), "\x00\x00"):         "Publish.id",
		packet(0x30, sized("")):                      "Publish.topic",
		packet(0x30, sized("\xed\xa0\x80")):          "Publish.topic", // a surrogate
		packet(0x30, "\x00\x04abc"):                  "Publish.topic",
		packet(0x40, "\x00\x01\x00"):                 "PubAck.length",
		packet(0x82, "\x00\x01"):                     "Subscribe.subscriptions",
		packet(0x82, "\x00\x01", sized("t"), "\x03"): "Subscription.qos",
		packet(0x82, "\x00\x01", sized("t"), "\x04"): "Subscription.reserved",
		packet(0x90, "\x00\x01\x03"):                 "SubAck.grants",
		packet(0xa2, "\x00\x01"):                     "Unsubscribe.filters",
		packet(0xc0, "\x00"):                         "PingReq.length",
	} {
		toServer.Refuses(t, frame, field)
	}
}

func TestValuesThatDoNotFit(t *testing.T) {
	topic := []byte("t")
	for field, body := range map[string]mqtt.PacketBody{
		"Packet.body":             {},
		"Publish.qos":             mqtt.Publish{Topic: topic, Qos: 3, ID: 1}.PacketBody(),
		"Publish.id":              mqtt.Publish{Topic: topic, ID: 1}.PacketBody(),
		"Publish.topic":           mqtt.Publish{Topic: make([]byte, 65536)}.PacketBody(),
		"Connect.client_id":       mqtt.Connect{ClientID: []byte{0xff}}.PacketBody(),
		"Connect.user":            mqtt.Connect{User: []byte("ada")}.PacketBody(),
		"ConnAck.code":            mqtt.ConnAck{Code: 6}.PacketBody(),
		"Subscribe.subscriptions": mqtt.Subscribe{ID: 1}.PacketBody(),
	} {
		if frame, err := (mqtt.Packet{Body: body}).MarshalBinary(); err == nil || !strings.HasPrefix(err.Error(), "cannot write "+field+":") {
			t.Errorf("%v gave % .20x, %v; want a mistake in %s", body, frame, err, field)
		}
	}
}

func FuzzMQTT(f *testing.F) {
	var seeds []string
	for _, e := range examples {
		seeds = append(seeds, e.frame)
	}
	codectest.Fuzz(f, seeds, nil, toServer, toClient)
}
