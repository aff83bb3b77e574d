package conn

import (
	"net"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/buffer"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/poll"
)

// A Channel is a kind of socket. It embeds a Transport, which has what the kinds
// share, and the usual Grant and Queue.
type Channel interface {
	executor.Channel
	executor.Settler
	// Open starts to serve a descriptor.
	Open(fd int)
	// Peer returns the address of an accepted connection's peer, or of a sender.
	Peer(Sender) net.Addr
	// Queue takes the output's tail, with one more message, once that is past its Room.
	Queue(tail []byte) error
	// Flush writes what the kernel will take.
	Flush()
	// CatchUp gives the input one step.
	CatchUp()

	// Grant carries out what a handler has asked.
	Grant(r Ending, cause error)
	// BeginDrain notes what has arrived, so that a peer that keeps sending cannot put off the close.
	BeginDrain()
	// Fail follows an error that no OnError has handled, though one may have explained it to the peer.
	Fail(err error, explained, undecodable bool)
	// CloseIdle follows an idle timeout for which there is no OnIdle.
	CloseIdle()
	// Abort closes, and discards the output.
	Abort(cause error)
}

// A Transport is the socket's half of a connection.
type Transport struct {
	*Place
	Local net.Addr       // nil until a dial has connected
	Out   *buffer.Output // while it is there, a flush is due or waits for the poller

	channel Channel
	scope   *Scope
	in      *buffer.Input
	extras  *extras
	held    int   // the memory that the budget knows of
	fd      int32 // negative while there is none
	token   int32
	moved   uint32 // its last read or write, in milliseconds, which take little room
	watched poll.Ready

	Stage    Stage
	Flow     Flow
	input    inputState
	pressure pressure
	life     life

	Undecoded bool // buffered input has to be decoded again
	due       bool // Settle is coming
	unwanted  bool // the poller has reported input that is not wanted now
	decoded   bool // the codec has taken some input
	hungUp    bool // the peer has sent its FIN, perhaps behind unread input
	reset     bool // the peer is to get a reset, where a FIN would say that all went well
}

// A Stage is how far a transport is towards carrying messages.
type Stage uint8

// The stages.
const (
	Connected   Stage = iota
	Handshaking       // TLS
	Dialing
	Undialed // its dial has not begun, so it is not counted, and no shutdown waits for it
)

// A Flow is whether output can leave.
type Flow uint8

// The flows.
const (
	Flowing Flow = iota
	Blocked      // until the poller says otherwise
	Broken       // for good, but there may be input left
)

type inputState uint8

const (
	inputOpen      inputState = iota
	inputAtEOF                // what has been read is all
	inputEnded                // and the pipeline knows
	inputDatagrams            // each of which is at its end
)

type life uint8

const (
	live      life = iota
	lingering      // closed, and waiting for the peer to have the output
	ending         // the descriptor is to be closed
	gone
)

// extras are what most transports never need, kept apart so that they stay small.
type extras struct {
	layer     Layer
	dialed    *Dialed
	recipient Sender // of the Write under way
	watchdog  *watchdog
	loss      *Loss
	loan      *buffer.Loan
	owed      int // output that max_write_buffer excuses; see Work.Owed
	toDrain   int // input that had arrived when the drain began
	usage
}

func (t *Transport) extra() *extras {
	if t.extras == nil {
		t.extras = new(extras)
	}
	return t.extras
}

// Dialed is where a client's connection goes.
type Dialed struct {
	Address  string   // as it was given, without a scheme
	Remote   net.Addr // nil until it has connected
	Failures int      // of the dials before it, each made in the last one's OnClose
}

// Join puts a transport, which c embeds, on its loop.
func (t *Transport) Join(c Channel, p *Place, s *Scope) {
	t.Place, t.channel, t.scope, t.fd = p, c, s, -1
	s.transport = t
	if p.Worker.Started || p.Worker.Phase >= executor.DrainDialed { // or it never will, and its loop takes no more tasks
		t.register()
		return
	}
	t.token = -1 // a loop must not keep a server that may never start
	p.Worker.Tell(t.register)
}

func (t *Transport) register() {
	if !t.Ended() {
		t.token = t.Loop.Register(t.channel)
	}
}

// UseDatagrams makes each message that is read or written stand alone.
func (t *Transport) UseDatagrams() {
	t.input, t.scope.writes = inputDatagrams, writesAddressed
}

// Datagrams reports whether UseDatagrams was called.
func (t *Transport) Datagrams() bool { return t.input == inputDatagrams }

// SetDialed marks the transport as a client's.
func (t *Transport) SetDialed(d *Dialed) { t.extra().dialed = d }

// Dialed is nil for a transport that was accepted.
func (t *Transport) Dialed() *Dialed {
	if t.extras == nil {
		return nil
	}
	return t.extras.dialed
}

// RemoteAddr returns the peer's address, or nil.
func (t *Transport) RemoteAddr(from Sender) net.Addr {
	if d := t.Dialed(); d != nil {
		return d.Remote
	}
	return t.channel.Peer(from)
}

// Scope returns the one that has the transport now.
func (t *Transport) Scope() *Scope { return t.scope }

// FD returns the descriptor, which is negative while there is none.
func (t *Transport) FD() int { return int(t.fd) }

// Ended reports whether nothing more is to be read or written.
func (t *Transport) Ended() bool { return t.life >= ending }

// NoteMoved begins the time that Stalled counts.
func (t *Transport) NoteMoved() { t.moved = uint32(t.Loop.Now / time.Millisecond) }

// Stalled returns how long the peer has had since it last sent or took anything.
func (t *Transport) Stalled() time.Duration {
	age := uint32(t.Loop.Now/time.Millisecond) - t.moved // which survives the wrap
	// The latest that it can have been, or the rounding could put it before a slow turn.
	latest := t.Loop.Now - time.Duration(age)*time.Millisecond + time.Millisecond
	return t.Loop.Waited(latest) + time.Millisecond
}

// Wake makes the transport due.
func (t *Transport) Wake() {
	if !t.due {
		t.due = true
		t.Loop.Defer(t.channel)
	}
}

// Adopt has the poller watch fd, or aborts.
func (t *Transport) Adopt(fd int) {
	t.NoteMoved()
	t.fd, t.watched = int32(fd), poll.Readable
	if err := t.Loop.Poller.Add(fd, t.token, t.watched); err != nil {
		t.channel.Abort(err)
	}
}

// Watching implements executor.Channel.
func (t *Transport) Watching() (int, poll.Ready) { return t.FD(), t.watched }

// Notice begins the handling of an event, and reports whether a Settle is coming
// anyway. If not, the caller sees to one before the end of the turn, so that a few
// output buffers, hot in the cache, serve all.
func (t *Transport) Notice(r poll.Ready) (due bool) {
	due, t.due = t.due, true
	if r&(poll.Writable|poll.Failed) != 0 && t.Flow == Blocked {
		t.Flow = Flowing
	}
	return due
}

// RefuseInput notes an event for input that is not wanted now.
func (t *Transport) RefuseInput() { t.unwanted = true }

// MayFlush reports whether there is output that the kernel might take.
func (t *Transport) MayFlush() bool { return t.Out != nil && t.Flow != Blocked && !t.Ended() }

// Flushed follows the flush of a Settle. What happens after it makes the transport due again.
func (t *Transport) Flushed() { t.due = false }

// Rest ends a Settle, and tells the poller what the transport waits for. A hold leaves
// it watching for input until some comes, so that a short one costs no system call.
func (t *Transport) Rest(wantsInput bool) {
	var want poll.Ready
	if wantsInput {
		want = poll.Readable
	} else if !t.unwanted {
		want = t.watched & poll.Readable
	}
	if want == 0 && t.scope.CancelOnEOF && !t.hungUp {
		want = poll.Hangup
	}
	t.unwanted = false
	if t.Flow == Blocked {
		want |= poll.Writable
	}
	if want != t.watched && t.fd >= 0 && !t.Ended() {
		t.watched = want
		if err := t.Loop.Poller.Modify(t.FD(), t.token, want); err != nil {
			t.channel.Abort(err)
		}
	}
	if t.held > 0 || t.in != nil || t.Out != nil || t.scope.Owes() && t.scope.work.Backlog > 0 {
		t.recount()
	}
}

// behind reports whether a timer would judge the peer by old news. The poller reports
// room for output only once there is much, which can take a slow reader minutes.
func (t *Transport) behind() bool {
	if t.fd < 0 || t.Stage != Connected {
		return false
	}
	return t.Loop.Lagging || t.Flow == Blocked || !t.scope.Held() && t.due && (t.Undecoded || t.watched&poll.Readable == 0)
}

// catchUp keeps the server's own delays from counting against a peer.
func (t *Transport) catchUp() {
	t.Wake()
	if t.Flow == Blocked {
		t.Flow = Flowing
		t.channel.Flush()
	}
	t.channel.CatchUp()
}
