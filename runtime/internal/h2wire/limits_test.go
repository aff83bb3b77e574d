package h2wire

import (
	"errors"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/http2"
)

func TestAStreamPastTheLimitIsRefused(t *testing.T) {
	p := greet(t, Limits{MaxStreams: 1, MaxHeader: 1000})
	p.head(1, true, get...)
	p.head(3, false, with("x", "y")...)
	p.raw(typeData, 0, 3, "on its way")
	p.expect("GET / host=h, end, RST 3 REFUSED_STREAM")
	p.conn.AppendEnd(nil, p.streams[1], nil)
	p.head(5, true, with("x", "y")...)
	p.expect("GET / host=h x=y, end")
}

// repeat runs round with a new stream's id each time, and returns how often the server allowed it.
func (p *peer) repeat(most int, interval time.Duration, round func(p *peer, id uint32)) int {
	for i := range most {
		p.now += interval
		round(p, uint32(2*i+3))
		if p.read(); p.err != nil {
			return i
		}
		p.events, p.out = p.events[:0], p.out[:0]
		clear(p.streams)
	}
	return most
}

func ping(p *peer, _ uint32) { _ = p.WritePing(false, [8]byte{}) }

func cancel(p *peer, id uint32) {
	p.head(id, true, get...)
	_ = p.WriteRSTStream(id, http2.ErrCodeCancel)
}

func TestFloodsEndTheConnection(t *testing.T) {
	frame := func(kind frameType, f flags, id uint32, payload string) func(*peer, uint32) {
		return func(p *peer, _ uint32) { p.raw(kind, f, id, payload) }
	}
	block := func(fragment string) func(*peer, uint32) {
		return func(p *peer, id uint32) {
			if id == 3 {
				p.raw(typeHeaders, 0, 3, "")
			}
			p.raw(typeContinuation, 0, 3, fragment)
		}
	}
	for name, c := range map[string]struct {
		round    func(*peer, uint32)
		interval time.Duration
		allowed  int
		want     error
	}{
		"resets":          {cancel, 0, 10_000, rates[costReset].exceeded},
		"provoked resets": {func(p *peer, id uint32) { p.head(id, true) }, 0, 10_000, rates[costReset].exceeded},
		"pings":           {ping, 0, 1000, rates[costPing].exceeded},
		"steady pings":    {ping, 5 * time.Millisecond, 1999, rates[costPing].exceeded},
		"settings":        {frame(typeSettings, 0, 0, ""), 0, 999, rates[costSettings].exceeded},
		"empty data":      {frame(typeData, 0, 1, ""), 0, 1000, rates[costEmpty].exceeded},
		"padding":         {frame(typeData, flagPadded, 1, "\x01."), 0, 1000, rates[costEmpty].exceeded},
		"priorities":      {frame(typePriority, 0, 1, "\x00\x00\x00\x00\x00"), 0, 1000, rates[costEmpty].exceeded},
		"unknown frames":  {frame(0x42, 0, 0, ""), 0, 1000, rates[costEmpty].exceeded},
		"continuations":   {block(""), 0, 65, errContinuations},
		"endless block":   {block(strings.Repeat("\x82", MaxFrame)), 0, 4, errLargeBlock},
		"unread answers":  {ping, time.Second, maxUnread - 1, errUnread},
	} {
		t.Run(name, func(t *testing.T) {
			p := greet(t, testLimits)
			p.head(1, false, get...)
			allowed := p.repeat(20_000, c.interval, func(p *peer, id uint32) {
				if !errors.Is(c.want, errUnread) {
					p.conn.NoteRead()
				}
				c.round(p, id)
			})
			if allowed != c.allowed || !errors.Is(p.err, c.want) {
				t.Errorf("%v after %d, want %v after %d", p.err, allowed, c.want, c.allowed)
			}
		})
	}
}

func TestBusyClientsAreNoFlood(t *testing.T) {
	served := func(after func(*peer, uint32)) func(*peer, uint32) {
		return func(p *peer, id uint32) {
			p.head(id, true, get...)
			p.read()
			p.conn.AppendEnd(nil, p.streams[id], nil)
			after(p, id)
		}
	}
	for name, c := range map[string]struct {
		round    func(*peer, uint32)
		interval time.Duration
	}{
		"a ping for each response":     {served(ping), 0},
		"a reset after each response":  {served(func(p *peer, id uint32) { _ = p.WriteRSTStream(id, http2.ErrCodeCancel) }), 0},
		"a priority for each response": {served(func(p *peer, id uint32) { _ = p.WritePriority(id, http2.PriorityParam{}) }), 0},
		"a body that is read after it has all arrived, 4 KiB at a time": {served(func(p *peer, id uint32) {
			for range 4 {
				_ = p.WriteWindowUpdate(id, 4<<10)
			}
		}), 0},
		"keep-alive":                       {ping, 10 * time.Millisecond},
		"calls that time out":              {cancel, time.Millisecond},
		"and a ping with each, as Go does": {func(p *peer, id uint32) { cancel(p, id); ping(p, id) }, time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			p := greet(t, testLimits)
			if n := p.repeat(12_000, c.interval, func(p *peer, id uint32) { p.conn.NoteRead(); c.round(p, id) }); p.err != nil {
				t.Errorf("%v after %d", p.err, n)
			}
		})
	}
}
