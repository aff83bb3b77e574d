// Package handmqtt is MQTT 3.1.1 as internal/e2e/mqtt describes it, written by hand to be
// fast. What a packet points to lasts until its codec's next Decode.
package handmqtt

import (
	"fmt"

	"github.com/loopgen/loopgen/runtime/codec"
)

// The kinds of packet.
const (
	Connect = iota + 1
	ConnAck
	Publish
	PubAck
	PubRec
	PubRel
	PubComp
	Subscribe
	SubAck
	Unsubscribe
	UnsubAck
	PingReq
	PingResp
	Disconnect
)

// A Packet has the fields that its kind uses.
type Packet struct {
	Kind           uint8
	QoS            uint8
	Dup, Retain    bool
	SessionPresent bool
	Code           uint8 // of a ConnAck
	ID             uint16
	Topic          []byte
	Payload        []byte         // or the grants of a SubAck
	Subscriptions  []Subscription // with no QoS in an Unsubscribe
	Login          *Login         // of a Connect
}

// A Subscription is a topic filter, and the most QoS wanted for it.
type Subscription struct {
	Filter []byte
	QoS    uint8
}

// A Login is the body of a Connect.
type Login struct {
	Level, WillQoS                uint8
	HasUser, HasPassword, HasWill bool
	WillRetain, CleanSession      bool
	KeepAlive                     uint16
	ClientID                      []byte
	WillTopic, WillMessage        []byte
	User, Password                []byte
}

// Codec reads and writes packets, for either side.
type Codec struct {
	MaxFrame int // of what is read; 0 is MQTT's own limit

	login         Login
	subscriptions [16]Subscription // only a longer list allocates
}

const (
	protocolName = "\x00\x04MQTT"
	maxLength    = 1<<28 - 1
	maxString    = 1<<16 - 1
	maxQoS       = 2
	maxCode      = 5
)

var (
	errHeader = fmt.Errorf("%w: bad MQTT header", codec.ErrMalformed)
	errBody   = fmt.Errorf("%w: bad MQTT body", codec.ErrBadMessage)
	errValue  = fmt.Errorf("%w: a value does not fit its field", codec.ErrMalformed)
)

// fixedFlags is the low half of the first byte, for any kind but Publish.
func fixedFlags(kind uint8) uint8 {
	if kind == PubRel || kind == Subscribe || kind == Unsubscribe {
		return 2
	}
	return 0
}

func validGrants(grants []byte) bool {
	for _, g := range grants {
		if g > maxQoS && g != 0x80 {
			return false
		}
	}
	return len(grants) > 0
}
