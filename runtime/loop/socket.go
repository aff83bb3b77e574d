package loop

import (
	"context"
	"log/slog"
	"net"
	"net/netip"
	"strings"
	"sync/atomic"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/poll"
	"github.com/loopgen/loopgen/runtime/internal/secure"
	"github.com/loopgen/loopgen/runtime/internal/sys"
	"github.com/loopgen/loopgen/runtime/internal/sys/dgram"
)

// A Socket is the runtime's half of a connection. It is for generated code,
// which holds it in the pipeline's struct; handlers use a [Conn].
//
// Its methods only record what is to happen and make it due. Callbacks and
// system calls come from ready and settle, so no callback runs inside another.
// A Socket is never reused, which is what makes a stale handle harmless.
type Socket struct {
	loop     *reactor
	pipeline Pipeline
	site     *site
	in, out  buffer
	flags    flags
	holds    holds
	watched  poll.Ready
	origin   uint16 // the handler that is running, from 1; 0 stands for the last
	fd       int32  // negative while there is none
	token    int32
	room     int32  // Commit has more to do once the output is longer than this
	written  uint32 // messages that the meter has yet to hear of
	born     uint32 // when it opened, in ticks of the loop's clock

	refs refState

	sender sender // of the datagram in hand
	idle   *idler
	plans  *plans
	rare   *rare
	remote netip.AddrPort
	local  net.Addr
}

// plans is what handlers have arranged for later. Every connection of some codecs
// has one, so it is apart from rare.
type plans struct {
	timers   []*connTimer
	farewell func([]byte, error) []byte
	pauses   pauses
}

func (s *Socket) plan() *plans {
	if s.plans == nil {
		s.plans = new(plans)
	}
	return s.plans
}

// rare is what most connections never need, kept apart so that they stay small.
type rare struct {
	cause         error
	job           *job
	errands       []*Errand
	watchdog      *watchdog
	datagrams     *datagrams
	tunnel        *tunnel
	next          *Socket            // that a Switch has built
	cancelConnect context.CancelFunc // ends a dial or a handshake
	dialed        *target
	broadcasts    int // that some loop has yet to run
	buffered      int // the output that the meter knows of
	owed          int // input that had arrived when the drain began
	loss          *loss
	blockedAt     time.Duration // when the kernel last took output, while it is behind
}

func (s *Socket) extra() *rare {
	if s.rare == nil {
		s.rare = new(rare)
	}
	return s.rare
}

type flags uint32

const (
	due      flags = 1 << iota // settle is coming
	datagram                   // UDP
	secured                    // TLS
	handshaking
	established // the handshake has succeeded
	backlog     // the buffered input has to be decoded again
	spurned     // the poller reported input that is not wanted now
	eof         // the peer's FIN has been read
	inputEnded  // and the pipeline knows
	stageHasRef // see leaveHandler
	decoded     // the codec has taken some input
	wrote       // something was sent
	blocked     // the kernel takes no output until the poller says so
	unwritable  // above the high watermark, and not yet below the low
	refilled    // OnWritable has made it so again
	broken      // output is impossible, but there may be input left
	writeClosed // no more output is accepted
	finSent
	warned        // the pipeline has been told of the shutdown
	draining      // it closes once what has arrived is handled
	flushingTasks // and the tasks that its Refs have posted
	closing
	parting    // the farewell is yet to be written
	midMessage // the peer was cut short, so it may still be sending
	lingering
	ended     // the descriptor is to be closed
	resetPeer // with a reset
	forced    // the runtime closed it, and has yet to see whether that loses input
	sheds     // a full pool fails its blocking routes, rather than holding it
	uncounted // its dial has not begun, so no shutdown waits for it
	notified  // OnClose has run
	finished
)

// holds are the reasons not to decode.
type holds uint8

const (
	holdPause holds = 1 << iota
	holdAwait
	holdBroadcast
	holdPressure
	holdConnect // by a dial or a handshake
	holdSwitch
	holdClose
	holdStep // under test, ends the decode loop after each message; held ignores it

	holdsOfHandlers = holdPause | holdAwait | holdBroadcast
)

func (s *Socket) is(f flags) bool       { return s.flags&f != 0 }
func (s *Socket) heldBy(h holds) bool   { return s.holds&h != 0 }
func (s *Socket) held() bool            { return s.holds&^holdStep != 0 }
func (s *Socket) closed() bool          { return s == nil || s.is(closing) }
func (s *Socket) options() *ConnOptions { return &s.site.options }

func (s *Socket) release(h holds) {
	if s.heldBy(h) {
		s.holds &^= h
		s.schedule()
	}
}

func (s *Socket) schedule() {
	if !s.is(due) {
		s.flags |= due
		s.loop.due = append(s.loop.due, s)
	}
}

// ConnOptions are a spec's child_options, for generated code.
type ConnOptions struct {
	NoDelay                      bool
	KeepAlive                    time.Duration
	ReceiveBuffer, SendBuffer    int
	Linger                       *time.Duration
	ReadIdle, WriteIdle, AllIdle time.Duration
	LowWatermark, HighWatermark  int
	PauseOnUnwritable            bool
	MaxReadBuffer                int
	MaxWriteBuffer               int
	CloseTimeout                 time.Duration
}

func (o *ConnOptions) forNetwork(network string) *sys.Options {
	options := &sys.Options{
		TCP: isTCP(network), NoDelay: o.NoDelay, KeepAlive: o.KeepAlive,
		ReceiveBuffer: o.ReceiveBuffer, SendBuffer: o.SendBuffer, Linger: o.Linger,
	}
	if strings.HasPrefix(network, "udp") {
		dgram.Configure(options)
	}
	return options
}

// A site is what the connections of one listener or client share.
type site struct {
	server  *Server
	label   slog.Attr
	options ConnOptions
	secure  secure.Provider // nil without TLS
	drainAt phase
	open    atomic.Int32

	index          int  // among the meters
	connectionless bool // a UDP listener
	oneWay         bool
}

// dials reports whether the site is a client.
func (t *site) dials() bool { return t.drainAt == drainDialed }

// leave counts a connection out of the site and of l.
func (t *site) leave(l *reactor) {
	l.connections.Add(-1)
	if t.open.Add(-1) == 0 {
		t.server.noteEmptied()
	}
}

// join puts a connection that both have counted on its loop.
func (s *Socket) join(l *reactor, t *site) {
	s.loop, s.site, s.fd = l, t, -1
	s.room = int32(t.options.HighWatermark)
	s.token = l.enroll(s)
	if l.poison {
		s.holds |= holdStep
	}
}

// open starts to serve fd.
func (s *Socket) open(fd int) {
	s.fd, s.watched, s.born = int32(fd), poll.Readable, s.loop.ticks()
	if err := s.loop.poller.Add(fd, s.token, s.watched); err != nil {
		s.abort(err)
	}
	if s.site.secure == nil || s.is(ended) {
		s.opened()
		return
	}
	s.beginHandshake()
	s.shutdown(s.loop.phase)
}

// opened gives the connection to its handlers.
func (s *Socket) opened() {
	if !s.is(closing) {
		s.startIdle()
		s.emit(EventOpen)
	}
	s.shutdown(s.loop.phase)
}

func (s *Socket) watching() (int, poll.Ready) { return int(s.fd), s.watched }

// ready handles an event. The replies go out straight away rather than at the
// end of the turn, so that one output buffer, hot in the cache, serves all.
func (s *Socket) ready(r poll.Ready) {
	if s.fd < 0 || s.is(ended) {
		return
	}
	queued := s.is(due)
	s.flags |= due
	if r&(poll.Writable|poll.Failed) != 0 {
		s.flags &^= blocked
	}
	switch {
	case r == poll.Writable:
	case s.wantsInput():
		s.read()
	default:
		s.flags |= spurned
		if r&poll.Failed != 0 && !s.stepping() { // the step may yet yield a last message
			s.checkError()
		}
	}
	if !queued {
		s.settle()
	}
}

// settle does all that the socket's state calls for.
func (s *Socket) settle() {
	if s.is(backlog) && !s.held() {
		s.consume(nil)
	}
	if s.is(forced | parting) {
		s.sayFarewell()
		s.checkLoss()
	}
	if s.out.b != nil && !s.is(blocked|ended) {
		s.flush()
	}
	s.flags &^= due
	if s.heldBy(holdAwait) {
		s.startJob()
	} else if s.heldBy(holdSwitch) && !s.is(closing) {
		s.switchOver()
		return
	}
	if s.is(unwritable) {
		s.checkWritable()
	}
	if s.is(draining | writeClosed) {
		s.windDown()
	}
	if s.fd >= 0 && !s.is(ended) {
		s.watch()
	}
	if s.loop.meter != nil {
		s.countOutput()
	}
}

func (s *Socket) wantsInput() bool {
	switch {
	case s.is(handshaking):
		return !s.stepping()
	case s.is(closing):
		return !s.is(eof | datagram) // to discard it
	case s.is(warned) && s.is(datagram) && s.rare.datagrams.inherited:
		return false // what comes from now on is the next process's
	}
	return !s.held() && !s.is(eof|backlog)
}

// watch tells the poller what the socket waits for. A hold leaves it watching
// for input until some comes, so that a short one costs no system call.
func (s *Socket) watch() {
	var want poll.Ready
	if s.wantsInput() {
		want = poll.Readable
	} else if !s.is(spurned | eof) {
		want = s.watched & poll.Readable
	}
	s.flags &^= spurned
	if s.is(blocked) {
		want |= poll.Writable
	}
	if want != s.watched {
		s.watched = want
		if err := s.loop.poller.Modify(int(s.fd), s.token, want); err != nil {
			s.abort(err)
		}
	}
}
