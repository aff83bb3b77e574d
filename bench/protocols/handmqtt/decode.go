package handmqtt

import (
	"encoding/binary"
	"io"
	"unicode/utf8"

	"github.com/loopgen/loopgen/runtime/codec"
)

// Decode reads a packet. After a bad body, it still returns the kind and the size.
func (c *Codec) Decode(in []byte, atEOF bool) (p Packet, n int, err error) {
	if len(in) < 2 {
		return p, 0, needMore(in, atEOF)
	}
	kind, flags := in[0]>>4, in[0]&15
	p.Kind = kind
	switch kind {
	case Publish:
		p.Dup, p.QoS, p.Retain = flags&8 != 0, flags>>1&3, flags&1 != 0
		if p.QoS > maxQoS {
			return p, 0, errHeader
		}
	case Connect, Subscribe, SubAck, Unsubscribe:
		if flags != fixedFlags(kind) {
			return p, 0, errHeader
		}
	case PubAck, PubRec, PubRel, PubComp, UnsubAck:
		if flags != fixedFlags(kind) || in[1] != 2 {
			return p, 0, errHeader
		}
		if len(in) < 4 {
			return p, 0, needMore(in, atEOF)
		}
		if p.ID = binary.BigEndian.Uint16(in[2:]); p.ID == 0 {
			return p, 0, errHeader
		}
		return p, 4, nil
	case ConnAck:
		if flags != 0 || in[1] != 2 {
			return p, 0, errHeader
		}
		if len(in) < 4 {
			return p, 0, needMore(in, atEOF)
		}
		if in[2] > 1 || in[3] > maxCode {
			return p, 0, errHeader
		}
		p.SessionPresent, p.Code = in[2] == 1, in[3]
		return p, 4, nil
	case PingReq, PingResp, Disconnect:
		if flags != 0 || in[1] != 0 {
			return p, 0, errHeader
		}
		return p, 2, nil
	default:
		return p, 0, errHeader
	}

	at, length := 2, int(in[1]&0x7f)
	for shift := 7; in[at-1] >= 0x80; shift += 7 {
		if at == 5 {
			return p, 0, errHeader
		}
		if at == len(in) {
			return p, 0, needMore(in, atEOF)
		}
		length |= int(in[at]&0x7f) << shift
		at++
	}
	n = at + length
	if c.MaxFrame > 0 && n > c.MaxFrame {
		return p, 0, codec.ErrTooLong
	}
	if len(in) < n {
		return p, 0, needMore(in, atEOF)
	}

	var ok bool
	switch body := in[at:n]; kind {
	case Publish:
		p.Topic, body, ok = cutBytes(body)
		ok = ok && len(p.Topic) > 0 && utf8.Valid(p.Topic)
		if ok && p.QoS > 0 {
			p.ID, body, ok = cutID(body)
		}
		p.Payload = body
	case Connect:
		p.Login = &c.login
		ok = c.login.read(body)
	case SubAck:
		p.ID, p.Payload, ok = cutID(body)
		ok = ok && validGrants(p.Payload)
	default:
		if p.ID, body, ok = cutID(body); ok {
			p.Subscriptions = c.readSubscriptions(body, kind == Subscribe)
			ok = len(p.Subscriptions) > 0
		}
	}
	if !ok {
		return p, n, errBody
	}
	return p, n, nil
}

func (l *Login) read(b []byte) (ok bool) {
	if len(b) < 10 || string(b[:6]) != protocolName {
		return false
	}
	flags := b[7]
	*l = Login{}
	l.Level, l.KeepAlive = b[6], binary.BigEndian.Uint16(b[8:])
	l.HasUser, l.HasPassword, l.CleanSession = flags&0x80 != 0, flags&0x40 != 0, flags&2 != 0
	l.HasWill, l.WillRetain, l.WillQoS = flags&4 != 0, flags&0x20 != 0, flags>>3&3
	if flags&1 != 0 || l.WillQoS > maxQoS {
		return false
	}
	if l.ClientID, b, ok = cutBytes(b[10:]); !ok || !utf8.Valid(l.ClientID) {
		return false
	}
	if l.HasWill {
		if l.WillTopic, b, ok = cutBytes(b); !ok || len(l.WillTopic) == 0 || !utf8.Valid(l.WillTopic) {
			return false
		}
		if l.WillMessage, b, ok = cutBytes(b); !ok {
			return false
		}
	}
	if l.HasUser {
		if l.User, b, ok = cutBytes(b); !ok || !utf8.Valid(l.User) {
			return false
		}
	}
	if l.HasPassword {
		l.Password, b, ok = cutBytes(b)
	}
	return ok && len(b) == 0
}

// readSubscriptions returns nil if one of them is bad.
func (c *Codec) readSubscriptions(b []byte, withQoS bool) []Subscription {
	list := c.subscriptions[:0]
	for len(b) > 0 {
		filter, rest, ok := cutBytes(b)
		if !ok || len(filter) == 0 || !utf8.Valid(filter) {
			return nil
		}
		var qos uint8
		if withQoS {
			if len(rest) == 0 || rest[0] > maxQoS {
				return nil
			}
			qos, rest = rest[0], rest[1:]
		}
		list, b = append(list, Subscription{filter, qos}), rest
	}
	return list
}

func needMore(in []byte, atEOF bool) error {
	if atEOF && len(in) > 0 {
		return io.ErrUnexpectedEOF
	}
	return nil
}

func cutBytes(b []byte) (field, rest []byte, ok bool) {
	if len(b) < 2 {
		return nil, nil, false
	}
	end := 2 + int(binary.BigEndian.Uint16(b))
	if len(b) < end {
		return nil, nil, false
	}
	return b[2:end:end], b[end:], true
}

func cutID(b []byte) (id uint16, rest []byte, ok bool) {
	if len(b) < 2 {
		return 0, nil, false
	}
	id = binary.BigEndian.Uint16(b)
	return id, b[2:], id != 0
}
