//go:build linux

package duel

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/sys/unix"
)

const (
	frameHeaderLen   = 9
	defaultFrameSize = 16 << 10 // never exceeded, whatever a server allows, as by grpc-go
	defaultTableSize = 4096
	defaultWindow    = 65535
	// receiveWindow is the connection's and each stream's. Like grpc-go, the client
	// sends WINDOW_UPDATE when a quarter has been used.
	receiveWindow = 4 << 20
)

// An h2Client is an HTTP/2 connection and its batch in flight: one turn on each of its streams.
type h2Client struct {
	socket socket
	stream stream
	script *script
	out    []byte
	cut    []byte // the start of a frame whose rest has not arrived
	block  []byte // a header block that awaits CONTINUATION
	fields fieldChecker

	settled       bool // the server's first SETTINGS have arrived
	tableSize     uint32
	maxStreams    uint32
	initialWindow int
	heads         [][]byte
	nextHead      int

	window   int // what may be sent
	received int // since the last WINDOW_UPDATE

	calls   []h2Call // on streams firstID, firstID+2 and so on
	firstID uint32
	nextID  uint32
	turn    int // from 1
	waiting int // calls that have not finished this turn
	began   time.Time
}

// An h2Call is the state of one stream.
type h2Call struct {
	window, received int
	request, sent    int // the next message of this turn, and how much of it has gone
	got              int // of this turn's reply
	hasHead, ended   bool
	endsWithBlock    bool // the HEADERS that awaits CONTINUATION had END_STREAM
}

// dialH2 returns a connection that has the server's settings. It takes a buffer as receive does.
func dialH2(port int, s *script, depth int, buffer []byte) (*h2Client, error) {
	socket, err := dial(port)
	if err != nil {
		return nil, err
	}
	c := &h2Client{
		socket: socket, stream: socket, script: s, fields: newFieldChecker(),
		tableSize: defaultTableSize, maxStreams: math.MaxUint32, initialWindow: defaultWindow, window: defaultWindow,
		heads: s.headsFor(defaultTableSize), calls: make([]h2Call, 0, depth), nextID: 1, turn: s.Turns,
	}
	if err := c.greet(buffer); err != nil {
		socket.close()
		return nil, err
	}
	return c, nil
}

func (c *h2Client) greet(buffer []byte) error {
	if c.script.secured {
		t := newTunnel(c.socket, http2.NextProtoTLS)
		if err := t.conn.Handshake(); err != nil {
			return err
		}
		if got := t.conn.ConnectionState().NegotiatedProtocol; got != http2.NextProtoTLS {
			return fmt.Errorf("ALPN chose %q, not h2", got)
		}
		t.wire.waits, c.stream = false, t
	}
	c.out = append(c.out, http2.ClientPreface...)
	c.frameHeader(12, http2.FrameSettings, 0, 0)
	for _, s := range []http2.Setting{{ID: http2.SettingEnablePush}, {ID: http2.SettingInitialWindowSize, Val: receiveWindow}} {
		c.out = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint16(c.out, uint16(s.ID)), s.Val)
	}
	c.windowUpdate(0, receiveWindow-defaultWindow)
	return c.await(buffer, func() bool { return c.settled })
}

// await serves this connection alone until done.
func (c *h2Client) await(buffer []byte, done func() bool) error {
	for {
		if err := c.flush(); err != nil || done() {
			return err
		}
		if err := c.socket.wait(unix.POLLIN); err != nil {
			return err
		}
		if err := c.receive(buffer); err != nil {
			return err
		}
	}
}

// begin queues the next turn, on new streams if the last have ended.
func (c *h2Client) begin(now time.Time) error {
	c.began, c.waiting = now, cap(c.calls)
	if c.turn < c.script.Turns {
		c.turn++
		for i := range c.calls {
			c.calls[i].request, c.calls[i].got = 0, 0
		}
		c.queueAllData()
		return nil
	}
	if uint32(cap(c.calls)) > c.maxStreams {
		return fmt.Errorf("the server allows %d streams, and the load needs %d", c.maxStreams, cap(c.calls))
	}
	flags := http2.FlagHeadersEndHeaders
	if len(c.script.Requests) == 0 {
		flags |= http2.FlagHeadersEndStream
	}
	c.turn, c.firstID, c.calls = 1, c.nextID, c.calls[:cap(c.calls)]
	for i := range c.calls {
		head := c.heads[c.nextHead]
		if c.nextHead++; c.nextHead == len(c.heads) {
			c.nextHead = 0
		}
		c.frameHeader(len(head), http2.FrameHeaders, flags, c.nextID)
		c.out = append(c.out, head...)
		c.calls[i] = h2Call{window: c.initialWindow}
		c.queueData(&c.calls[i], c.nextID)
		c.nextID += 2
	}
	return nil
}

func (c *h2Client) queueAllData() {
	for i := range c.calls {
		c.queueData(&c.calls[i], c.firstID+2*uint32(i))
	}
}

// queueData queues as much of the call's turn as the windows allow.
func (c *h2Client) queueData(call *h2Call, id uint32) {
	for requests := c.script.Requests; call.request < len(requests); {
		rest := requests[call.request][call.sent:]
		n := min(len(rest), defaultFrameSize, call.window, c.window)
		if n <= 0 {
			return
		}
		call.sent, call.window, c.window = call.sent+n, call.window-n, c.window-n
		if n == len(rest) {
			call.request, call.sent = call.request+1, 0
		}
		var flags http2.Flags
		if call.request == len(requests) && c.turn == c.script.Turns {
			flags = http2.FlagDataEndStream
		}
		c.frameHeader(n, http2.FrameData, flags, id)
		c.out = append(c.out, rest[:n]...)
	}
}

func (c *h2Client) windowUpdate(id uint32, n int) {
	c.frameHeader(4, http2.FrameWindowUpdate, 0, id)
	c.out = binary.BigEndian.AppendUint32(c.out, uint32(n))
}

func (c *h2Client) frameHeader(length int, kind http2.FrameType, flags http2.Flags, id uint32) {
	c.out = append(c.out, byte(length>>16), byte(length>>8), byte(length), byte(kind), byte(flags),
		byte(id>>24), byte(id>>16), byte(id>>8), byte(id))
}

// flush sends all that is queued in one write.
func (c *h2Client) flush() error {
	if len(c.out) == 0 {
		return nil
	}
	err := c.stream.send(c.out)
	c.out = c.out[:0]
	return err
}
