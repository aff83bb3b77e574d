package logging_test

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/loopgen/loopgen/internal/e2e/logging/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/looptest"
)

// watch runs the server, and compares its log after the start with want.
func watch(t *testing.T, level slog.Level, talk func(*looptest.Network[*fixture.Server]), want ...string) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		log := testkit.NewLog(t)
		options := &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
			if a.Key == slog.TimeKey || a.Key == "loop" || a.Key == "server" {
				return slog.Attr{}
			}
			return a
		}}
		n := looptest.Start(t, fixture.New, fixture.Config{Logger: slog.New(slog.NewTextHandler(log, options))})
		start := len(log.String())
		talk(n)
		if got := log.String()[start:]; got != strings.Join(want, "\n")+"\n" {
			t.Errorf("the log is\n%swant\n%s", got, strings.Join(want, "\n"))
		}
	})
}

const peer = "10.0.0.1:5"

func TestLogShowsBothDirectionsAsText(t *testing.T) {
	const from = " listener=lines remote=" + peer
	watch(t, slog.LevelInfo, func(n *looptest.Network[*fixture.Server]) {
		c := n.DialFrom(peer, n.Server.LinesAddr())
		c.Send("a\r\"b\n0123456789\n")
		c.Expect("a\r\"b\n0123456789\n")
		c.Send("bye\n")
	},
		"level=INFO msg=open"+from,
		"level=INFO msg=received"+from+` message="a\r\"b"`,
		"level=INFO msg=sent"+from+` message="a\r\"b"`,
		"level=INFO msg=received"+from+` message="01234567... (10 bytes)"`,
		"level=INFO msg=sent"+from+` message="01234567... (10 bytes)"`,
		"level=INFO msg=received"+from+" message=bye",
		"level=INFO msg=closed"+from+" cause=farewell",
	)
}

func TestLogShowsCommands(t *testing.T) {
	const from = " listener=commands remote=" + peer
	watch(t, slog.LevelDebug, func(n *looptest.Network[*fixture.Server]) {
		c := n.DialFrom(peer, n.Server.CommandsAddr())
		c.Send("set k v\r\n")
		c.Expect("+OK\r\n")
	},
		"level=DEBUG msg=open"+from,
		"level=DEBUG msg=received"+from+` message="set k v"`,
		"level=DEBUG msg=sent"+from+` message="+OK\r\n"`,
	)
}

func TestAccessLog(t *testing.T) {
	const line = "level=INFO msg=request listener=web remote=" + peer
	const rest = " HTTP/1.1\r\nHost: h\r\nUser-Agent: a \"b\"\r\n\r\n"
	const agent = ` user_agent="a \"b\""`
	watch(t, slog.LevelInfo, func(n *looptest.Network[*fixture.Server]) {
		c := n.DialFrom(peer, n.Server.WebAddr())
		c.Send("GET /hello/%0Ax?token=secret" + rest + "HEAD /hello/x" + rest + "GET /nowhere" + rest + "GET /slow" + rest)
		n.Advance(fixture.Slow)
		c.Send("GET /slow" + rest)
		c.Reset()
		n.DialFrom(peer, n.Server.WebAddr()).Send("nonsense\r\n")
	},
		line+` method=GET path=/hello/%0Ax route="GET /hello/{name}" status=200 bytes=2 duration=0s`+agent,
		line+` method=HEAD path=/hello/x route="GET /hello/{name}" status=200 bytes=0 duration=0s`+agent,
		line+` method=GET path=/nowhere route="" status=404 bytes=10 duration=0s`+agent,
		line+` method=GET path=/slow route="GET /slow" status=200 bytes=6 duration=2s`+agent,
		line+` method=GET path=/slow route="GET /slow" status=200 bytes=3 duration=0s`+agent+` error="read: connection reset by peer"`,
		line+` method="" path="" route="" status=400 bytes=23 duration=0s user_agent=""`,
	)
}
