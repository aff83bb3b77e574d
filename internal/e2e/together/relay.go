package together

import (
	"context"
	"net"
	"strings"
	"sync"

	"github.com/loopgen/loopgen/internal/e2e/together/fixture"
	"github.com/loopgen/loopgen/runtime/codec/resp"
	"github.com/loopgen/loopgen/runtime/codec/wire"
)

// A relay pipelines all its callers' commands on one connection, so an answer out of
// its order is a wrong one.
type relay struct {
	dial func(context.Context) (net.Conn, error)

	mu   sync.Mutex
	line *line
}

// A line is one connection of a relay.
type line struct {
	net.Conn
	answers *wire.Reader[resp.Reply]
	last    chan struct{} // is closed once the last command so far has had its turn to read
	broken  context.Context
	end     context.CancelCauseFunc
}

func (r *relay) way(command string) func(context.Context, string, func()) error {
	return func(ctx context.Context, text string, midway func()) error {
		l, turn, done, err := r.send(ctx, resp.NewCommand(command, text))
		if err != nil {
			return because(ErrCut, err)
		}
		defer close(done)
		defer context.AfterFunc(ctx, func() { l.end(ctx.Err()) })()
		<-turn
		midway()
		return l.expect(text)
	}
}

func (r *relay) send(ctx context.Context, cmd resp.Command) (l *line, turn, done chan struct{}, err error) {
	out, err := new(resp.ClientCodec).Encode(nil, cmd)
	if err != nil {
		return nil, nil, nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.line == nil || r.line.broken.Err() != nil {
		conn, err := r.dial(ctx)
		if err != nil {
			return nil, nil, nil, err
		}
		r.line = newLine(conn)
	}
	l = r.line
	defer context.AfterFunc(ctx, func() { l.end(ctx.Err()) })()
	_, _ = l.Write(out) // the read fails too, after the answers that are owed
	turn, l.last = l.last, make(chan struct{})
	return l, turn, l.last, nil
}

func newLine(conn net.Conn) *line {
	l := &line{Conn: conn, answers: wire.NewReader(conn, new(resp.ClientCodec).Decode), last: make(chan struct{})}
	close(l.last)
	l.broken, l.end = context.WithCancelCause(context.Background())
	context.AfterFunc(l.broken, func() { _ = conn.Close() })
	return l
}

func (l *line) expect(text string) error {
	if l.broken.Err() != nil {
		return because(ErrCut, context.Cause(l.broken))
	}
	answer, err := l.answers.Read()
	switch {
	case err != nil:
		l.end(err)
		return because(ErrCut, err)
	case answer.Err() == nil:
		return same(string(answer.Bytes()), text)
	case strings.Contains(answer.Err().Error(), fixture.Failed):
		return because(ErrUpstream, answer.Err())
	case strings.Contains(answer.Err().Error(), "OOM"):
		l.end(answer.Err()) // the server closes after it, which no later command may be there to notice
		return because(ErrRefused, answer.Err())
	}
	return answer.Err()
}

func (r *relay) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.line != nil {
		r.line.end(net.ErrClosed)
	}
}
