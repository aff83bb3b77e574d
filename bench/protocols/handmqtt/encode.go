package handmqtt

import (
	"encoding/binary"
	"unicode/utf8"
)

// Encode appends a packet. It finds the length first, so that nothing is moved afterwards.
func (*Codec) Encode(dst []byte, p Packet) ([]byte, error) {
	switch p.Kind {
	case Publish:
		length := 2 + len(p.Topic) + len(p.Payload)
		if p.QoS > 0 {
			length += 2
		}
		if p.QoS > maxQoS || (p.QoS > 0) != (p.ID != 0) || length > maxLength || !validTopic(p.Topic) {
			return dst, errValue
		}
		dst = appendHeader(dst, Publish<<4|bit(p.Dup)<<3|p.QoS<<1|bit(p.Retain), length)
		dst = appendBytes(dst, p.Topic)
		if p.QoS > 0 {
			dst = binary.BigEndian.AppendUint16(dst, p.ID)
		}
		return append(dst, p.Payload...), nil
	case PubAck, PubRec, PubRel, PubComp, UnsubAck:
		if p.ID == 0 {
			return dst, errValue
		}
		return append(dst, p.Kind<<4|fixedFlags(p.Kind), 2, byte(p.ID>>8), byte(p.ID)), nil
	case Connect:
		return appendLogin(dst, p.Login)
	case ConnAck:
		if p.Code > maxCode {
			return dst, errValue
		}
		return append(dst, ConnAck<<4, 2, bit(p.SessionPresent), p.Code), nil
	case Subscribe, Unsubscribe:
		return appendSubscriptions(dst, p.Kind, p.ID, p.Subscriptions)
	case SubAck:
		length := 2 + len(p.Payload)
		if p.ID == 0 || length > maxLength || !validGrants(p.Payload) {
			return dst, errValue
		}
		dst = appendHeader(dst, SubAck<<4, length)
		dst = binary.BigEndian.AppendUint16(dst, p.ID)
		return append(dst, p.Payload...), nil
	case PingReq, PingResp, Disconnect:
		return append(dst, p.Kind<<4, 0), nil
	}
	return dst, errValue
}

func appendLogin(dst []byte, l *Login) ([]byte, error) {
	if l == nil || l.WillQoS > maxQoS || !validText(l.ClientID) || len(l.WillMessage) > maxString || len(l.Password) > maxString {
		return dst, errValue
	}
	if l.HasWill && !validTopic(l.WillTopic) || l.HasUser && !validText(l.User) {
		return dst, errValue
	}
	will := len(l.WillTopic) + len(l.WillMessage)
	if !l.HasWill && will > 0 || !l.HasUser && len(l.User) > 0 || !l.HasPassword && len(l.Password) > 0 {
		return dst, errValue
	}
	prefixes := 1 + 2*bit(l.HasWill) + bit(l.HasUser) + bit(l.HasPassword)
	flags := bit(l.HasUser)<<7 | bit(l.HasPassword)<<6 | bit(l.WillRetain)<<5 | l.WillQoS<<3 | bit(l.HasWill)<<2 | bit(l.CleanSession)<<1
	dst = appendHeader(dst, Connect<<4, 10+2*int(prefixes)+len(l.ClientID)+will+len(l.User)+len(l.Password))
	dst = append(dst, protocolName...)
	dst = append(dst, l.Level, flags, byte(l.KeepAlive>>8), byte(l.KeepAlive))
	dst = appendBytes(dst, l.ClientID)
	if l.HasWill {
		dst = appendBytes(dst, l.WillTopic)
		dst = appendBytes(dst, l.WillMessage)
	}
	if l.HasUser {
		dst = appendBytes(dst, l.User)
	}
	if l.HasPassword {
		dst = appendBytes(dst, l.Password)
	}
	return dst, nil
}

func appendSubscriptions(dst []byte, kind uint8, id uint16, list []Subscription) ([]byte, error) {
	withQoS := kind == Subscribe
	length := 2
	for _, s := range list {
		length += 2 + len(s.Filter) + int(bit(withQoS))
		if s.QoS > maxQoS || length > maxLength || !validTopic(s.Filter) {
			return dst, errValue
		}
	}
	if id == 0 || len(list) == 0 {
		return dst, errValue
	}
	dst = appendHeader(dst, kind<<4|2, length)
	dst = binary.BigEndian.AppendUint16(dst, id)
	for _, s := range list {
		dst = appendBytes(dst, s.Filter)
		if withQoS {
			dst = append(dst, s.QoS)
		}
	}
	return dst, nil
}

func appendHeader(dst []byte, first byte, length int) []byte {
	if length < 0x80 {
		return append(dst, first, byte(length))
	}
	return binary.AppendUvarint(append(dst, first), uint64(length))
}

func appendBytes(dst, b []byte) []byte {
	return append(binary.BigEndian.AppendUint16(dst, uint16(len(b))), b...)
}

func validText(b []byte) bool { return len(b) <= maxString && utf8.Valid(b) }

func validTopic(b []byte) bool { return len(b) > 0 && len(b) <= maxString && utf8.Valid(b) }

func bit(on bool) byte {
	if on {
		return 1
	}
	return 0
}
