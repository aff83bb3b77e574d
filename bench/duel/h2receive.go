//go:build linux

package duel

import (
	"encoding/binary"
	"errors"
	"fmt"

	"golang.org/x/net/http2"
)

// newH2Buffer returns one for connections to share. It holds more than crypto/tls
// reads at once, so nothing stays behind there that the poller would not tell of.
func newH2Buffer() []byte { return make([]byte, 0, 256<<10) }

// receive reads once, checks the frames, and queues what they call for.
func (c *h2Client) receive(buffer []byte) error {
	in, err := c.stream.receive(append(buffer[:0], c.cut...))
	for len(in) >= frameHeaderLen {
		length := int(binary.BigEndian.Uint32(in) >> 8)
		if length > defaultFrameSize {
			return wrongReply(in)
		}
		end := frameHeaderLen + length
		if len(in) < end {
			break
		}
		id := binary.BigEndian.Uint32(in[5:]) &^ (1 << 31)
		if err := c.onFrame(http2.FrameType(in[3]), http2.Flags(in[4]), id, in[frameHeaderLen:end]); err != nil {
			return err
		}
		in = in[end:]
	}
	c.cut = append(c.cut[:0], in...)
	return err
}

func (c *h2Client) onFrame(kind http2.FrameType, flags http2.Flags, id uint32, payload []byte) error {
	switch {
	case kind == http2.FrameData, kind == http2.FrameHeaders, kind == http2.FrameContinuation:
		call := c.call(id)
		if call == nil {
			return fmt.Errorf("wrong reply: %v on stream %d, which is not open", kind, id)
		}
		if kind == http2.FrameData {
			return c.onData(call, flags, id, payload)
		}
		return c.onBlock(call, kind, flags, payload)
	case kind == http2.FrameWindowUpdate && len(payload) == 4:
		n := int(binary.BigEndian.Uint32(payload) &^ (1 << 31))
		if id == 0 {
			c.window += n
			c.queueAllData()
		} else if call := c.call(id); call != nil {
			call.window += n
			c.queueData(call, id)
		}
	case kind == http2.FrameSettings && len(payload)%6 == 0:
		if !flags.Has(http2.FlagSettingsAck) {
			c.onSettings(payload)
		}
	case kind == http2.FramePing && len(payload) == 8 && !flags.Has(http2.FlagPingAck):
		c.frameHeader(len(payload), http2.FramePing, http2.FlagPingAck, 0)
		c.out = append(c.out, payload...)
	case kind == http2.FrameRSTStream && len(payload) == 4:
		return fmt.Errorf("the server reset stream %d: %v", id, http2.ErrCode(binary.BigEndian.Uint32(payload)))
	case kind == http2.FrameGoAway && len(payload) >= 8:
		return fmt.Errorf("the server sent GOAWAY: %v %q", http2.ErrCode(binary.BigEndian.Uint32(payload[4:])), payload[8:])
	default:
		return fmt.Errorf("wrong reply: %v %.200q", kind, payload)
	}
	return nil
}

// call returns nil for a stream that is not open.
func (c *h2Client) call(id uint32) *h2Call {
	if i := (id - c.firstID) / 2; id%2 == 1 && i < uint32(len(c.calls)) && !c.calls[i].ended {
		return &c.calls[i]
	}
	return nil
}

func (c *h2Client) onSettings(payload []byte) {
	for ; len(payload) > 0; payload = payload[6:] {
		switch value := binary.BigEndian.Uint32(payload[2:]); http2.SettingID(binary.BigEndian.Uint16(payload)) {
		case http2.SettingHeaderTableSize:
			if value < c.tableSize {
				c.tableSize, c.heads, c.nextHead = value, c.script.headsFor(value), 0
			}
		case http2.SettingMaxConcurrentStreams:
			c.maxStreams = value
		case http2.SettingInitialWindowSize:
			for i := range c.calls {
				c.calls[i].window += int(value) - c.initialWindow
			}
			c.initialWindow = int(value)
		}
	}
	c.settled = true
	c.frameHeader(0, http2.FrameSettings, http2.FlagSettingsAck, 0)
	c.queueAllData()
}

// errUnusual is for what is allowed, but sent by none of the servers.
var errUnusual = errors.New("the load does not read padding or priorities")

func (c *h2Client) onData(call *h2Call, flags http2.Flags, id uint32, data []byte) error {
	want := c.script.reply[call.got:]
	switch {
	case flags.Has(http2.FlagDataPadded):
		return errUnusual
	case !call.hasHead:
		return errors.New("wrong reply: DATA before HEADERS")
	case len(data) > len(want):
		return errSurplus
	case string(data) != want[:len(data)]:
		return wrongReply(data)
	}
	call.got += len(data)
	if c.received += len(data); c.received >= receiveWindow/4 {
		c.windowUpdate(0, c.received)
		c.received = 0
	}
	if flags.Has(http2.FlagDataEndStream) {
		if c.script.GRPC {
			return errors.New("wrong reply: no trailers")
		}
		return c.end(call)
	}
	if call.received += len(data); call.received >= receiveWindow/4 {
		c.windowUpdate(id, call.received)
		call.received = 0
	}
	if len(data) > 0 && len(data) == len(want) && c.turn < c.script.Turns {
		c.waiting--
	}
	return nil
}

func (c *h2Client) onBlock(call *h2Call, kind http2.FrameType, flags http2.Flags, block []byte) error {
	if kind == http2.FrameHeaders {
		if flags&(http2.FlagHeadersPadded|http2.FlagHeadersPriority) != 0 {
			return errUnusual
		}
		call.endsWithBlock = flags.Has(http2.FlagHeadersEndStream)
	}
	if whole := flags.Has(http2.FlagHeadersEndHeaders); !whole || len(c.block) > 0 {
		if c.block = append(c.block, block...); len(c.block) > maxVariableReply {
			return errSurplus
		}
		if !whole {
			return nil
		}
		block, c.block = c.block, nil
	}
	var err error
	switch {
	case !call.hasHead:
		call.hasHead = true
		err = c.fields.checkHead(block, c.script.GRPC)
	case c.script.GRPC && call.endsWithBlock:
		err = c.fields.checkTrailers(block)
	default:
		err = errors.New("wrong reply: a second head")
	}
	if err != nil || !call.endsWithBlock {
		return err
	}
	return c.end(call)
}

func (c *h2Client) end(call *h2Call) error {
	if call.got < len(c.script.reply) || c.turn < c.script.Turns || call.request < len(c.script.Requests) {
		return fmt.Errorf("wrong reply: ended early, in turn %d after %d of %d bytes", c.turn, call.got, len(c.script.reply))
	}
	call.ended = true
	c.waiting--
	return nil
}
