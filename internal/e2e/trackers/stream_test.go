package trackers_test

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/loopgen/loopgen/internal/e2e/trackers/server"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/codectest"
	"github.com/loopgen/loopgen/runtime/looptest"
)

var hex = codectest.Hex

func word(n int) string { return string([]byte{byte(n >> 8), byte(n)}) }

// A stream is what a tracker sends, with the journal and the replies that must come of it.
type stream struct {
	listener               func(*server.Server) net.Addr
	sent, journal, replies string
	replied                int
}

func (s *stream) garbage(bytes string) { s.sent += bytes }

// frame adds a sound frame. The entry is its message, or the error in its body.
func (s *stream) frame(frame string, entry any, reply string) {
	s.sent += frame
	s.journal += fmt.Sprintln(entry)
	if reply != "" {
		s.replies += reply
		s.replied++
	}
}

func (s *stream) compare(t *testing.T, how, journal, replies string) {
	t.Helper()
	if journal != s.journal || replies != s.replies {
		t.Fatalf("sent % .2000x %s\njournal:\n%.4000s\nwant:\n%.4000s\nreplies % .500x\nwant    % .500x", s.sent, how, journal, s.journal, replies, s.replies)
	}
}

// overSocket sends s to a server on loopback, and returns its log. If prompt is set, the
// replies must not wait for the end of the stream.
func (s *stream) overSocket(t *testing.T, prompt bool) *testkit.Log {
	t.Helper()
	log, journal := testkit.NewLog(t), testkit.NewLog(t)
	srv, err := server.New(server.Config{Threads: 1, Logger: log.Logger(), Journal: journal})
	testkit.Must(t, err)
	testkit.Start(t, srv)
	c, early := testkit.Dial(t, s.listener(srv)), ""
	c.Send(s.sent)
	if prompt {
		early = s.replies
		c.Expect(early)
	}
	c.CloseWrite()
	replies := early + c.Rest()
	s.compare(t, "over a socket", journal.String(), replies)
	return log
}

// inEverySplit uses looptest, since a socket may join what was sent apart.
func (s *stream) inEverySplit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var journal strings.Builder
		n := looptest.Start(t, server.New, server.Config{Threads: 1, Logger: testkit.NewLog(t).Logger(), Journal: &journal})
		for at := range len(s.sent) {
			journal.Reset()
			c := n.DialTo(s.listener(n.Server))
			if at == 0 {
				c.Trickle(s.sent)
			} else {
				c.Send(s.sent[:at])
				c.Send(s.sent[at:])
			}
			c.CloseWrite()
			s.compare(t, fmt.Sprint("split at ", at), journal.String(), c.Output())
		}
	})
}

// damaged returns frame with one bit changed, or without its last two bytes or more.
func damaged(r *rand.Rand, frame string) string {
	if r.IntN(2) == 0 {
		return frame[:r.IntN(len(frame)-1)]
	}
	b := []byte(frame)
	b[r.IntN(len(b))] ^= 1 << r.IntN(8)
	return string(b)
}
