package h2wire

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/net/http2"
)

// A model is what RFC 9113 says of the streams and the windows.
type model struct {
	*peer
	random              *rand.Rand
	all                 []*modelStream
	send, receive, base int // the connection's windows, and the client's initial one
}

type modelStream struct {
	id                                 uint32
	send, receive                      int
	inEnded, outEnded, reset, byServer bool
}

func (s *modelStream) open() bool { return !s.reset && (!s.inEnded || !s.outEnded) }

func (m *model) opened() (n int) {
	for _, s := range m.all {
		if s.open() {
			n++
		}
	}
	return n
}

func TestStatesAndWindowsFollowTheModel(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			m := &model{peer: greet(t, testLimits), random: rand.New(rand.NewPCG(seed, 0)), send: defaultWindow, receive: connWindow, base: defaultWindow}
			m.open()
			for range 3000 {
				m.now += 1e9
				m.step(m.all[len(m.all)-1-m.random.IntN(min(len(m.all), 12))])
				m.check()
			}
		})
	}
}

func (m *model) step(s *modelStream) {
	wire, end, size := m.streams[s.id], m.random.IntN(12) == 0, m.random.IntN(MaxFrame-256)
	switch op := m.random.IntN(40); {
	case op < 2:
		m.open()
	case op < 24:
		m.data(s, size, m.random.IntN(256), end)
	case op < 30 && s.open() && !s.outEnded:
		size = max(min(size, s.send, m.send), 0)
		m.conn.AppendData(nil, wire, make([]byte, size), end)
		s.send, m.send, s.outEnded = s.send-size, m.send-size, end
	case op < 33:
		_ = m.WriteWindowUpdate(s.id, uint32(size+1))
		_ = m.WriteWindowUpdate(0, uint32(size/8+1))
		m.expect("")
		s.send, m.send = s.send+size+1, m.send+size/8+1
	case op < 35:
		_ = m.WriteSettings(http2.Setting{ID: http2.SettingInitialWindowSize, Val: uint32(4 * size)})
		m.expect("SETTINGS ack")
		for _, s := range m.all {
			s.send += 4*size - m.base
		}
		m.base = 4 * size
	case op < 38 && s.open():
		if more := wire.Grant(StreamWindow); more > 0 {
			m.conn.AppendGrant(nil, wire, more)
			s.receive += more
		}
		if s.receive > StreamWindow || s.receive < StreamWindow/2 && !s.inEnded {
			m.t.Fatalf("a window of %d after a grant", s.receive)
		}
	case op == 38 && s.open():
		m.conn.AppendReset(nil, wire, Cancel)
		s.reset, s.byServer = true, true
	case op == 39:
		_ = m.WriteRSTStream(s.id, http2.ErrCodeCancel)
		m.expect(when(s.open(), fmt.Sprint("reset ", s.id)))
		s.reset = true
	}
}

func when(holds bool, text string) string {
	if !holds {
		return ""
	}
	return text
}

func (m *model) open() {
	s := &modelStream{id: uint32(2*len(m.all) + 1), send: m.base, receive: StreamWindow, inEnded: m.random.IntN(6) == 0}
	m.head(s.id, s.inEnded, get...)
	if m.opened() == testLimits.MaxStreams {
		s.reset, s.byServer = true, true
		m.expect(fmt.Sprint("RST ", s.id, " REFUSED_STREAM"))
	} else {
		m.expect("GET / host=h" + when(s.inEnded, ", end"))
	}
	m.all = append(m.all, s)
}

func (m *model) data(s *modelStream, size, padding int, end bool) {
	body, length := strings.Repeat("x", size+1), size+2+padding
	_ = m.WriteDataPadded(s.id, end, []byte(body), make([]byte, padding))
	var events, frames []string
	if m.receive -= length; m.receive <= connWindow/2 { // whatever has become of the stream
		m.receive, frames = connWindow, append(frames, "WINDOW_UPDATE")
	}
	refuse := func(code Code) {
		if s.open() {
			events = append(events, fmt.Sprint("reset ", s.id))
		}
		frames, s.reset, s.byServer = append(frames, fmt.Sprint("RST ", s.id, " ", code)), true, true
	}
	switch {
	case s.byServer:
	case s.reset || s.inEnded:
		refuse(StreamClosed)
	case length > s.receive:
		refuse(FlowControlError)
	default:
		s.receive, s.inEnded = s.receive-length, end
		events = append(events, fmt.Sprint("data ", s.id, " ", body, when(end, ", end")))
	}
	m.expect(strings.Join(append(events, frames...), ", "))
}

func (m *model) check() {
	if m.conn.Streams() != m.opened() || m.conn.Window() != m.send {
		m.t.Fatalf("%d streams and a window of %d, want %d and %d", m.conn.Streams(), m.conn.Window(), m.opened(), m.send)
	}
	for _, s := range m.all {
		if wire := m.streams[s.id]; wire != nil && (wire.Closed() == s.open() || s.open() && m.conn.StreamWindow(wire) != s.send) {
			m.t.Fatalf("got %+v, want %+v", *wire, *s)
		}
	}
}
