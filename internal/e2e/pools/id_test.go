package pools

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/runtime/loop"
)

func idOf(line string) string {
	id, _, _ := strings.Cut(line, " ")
	return id
}

func TestIDsMatchRepliesInAnyOrder(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		r := w.calls(w.tagged, up, numbered(256)...)
		r[255].fails(loop.ErrFull, "every id is in use")
		peer := w.Accept(up)
		requests := slices.Collect(strings.Lines(peer.Output()))
		equal(t, "first request", requests[0], "1 n0\n")
		slices.Reverse(requests)
		peer.Send(strings.Join(requests, ""))
		for _, r := range r[:255] {
			r.is(r.text)
		}
	})
}

func TestAnIDIsNotReusedWhileItsReplyMayCome(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		lost := w.call(w.tagged, up, "lost")
		peer := w.Accept(up)
		request := peer.Output()
		for _, text := range numbered(600) { // which wrap around it while it waits, and after its timeout
			r := w.call(w.tagged, up, text)
			line := peer.Output()
			if idOf(line) == idOf(request) || idOf(line) == "0" {
				t.Fatalf("%q follows %q", line, request)
			}
			peer.Send(line)
			r.is(text)
			w.Advance(7 * time.Millisecond)
		}
		lost.fails(context.DeadlineExceeded)
		r := w.call(w.tagged, up, "last")
		peer.Send(request + peer.Output())
		r.is("last")
		equal(t, "ignored", w.Server.Stats().Clients["tagged"].Calls.IgnoredReplies, 1)
	})
}

func TestLostRepliesDoNotUseUpTheIDs(t *testing.T) {
	simulate(t, func(_ *testing.T, w *world) {
		w.calls(w.tagged, "udp://"+up, numbered(255)...)
		w.Accept(up)
		w.Advance(timeout)
		r := w.call(w.tagged, "udp://"+up, "a")
		peer := w.Accept(up)
		peer.Send(peer.Output())
		r.is("a")
	})
}

func TestAnUnknownIDEndsAStream(t *testing.T) {
	simulate(t, func(_ *testing.T, w *world) {
		r := w.call(w.tagged, up, "a")
		w.Accept(up).Send("9 A\n")
		r.fails(loop.ErrClosed, "no call had asked for")
	})
}

func TestABadDatagramFailsNoCall(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		r := w.calls(w.tagged, "udp://"+up, "a", strings.Repeat("x", 70<<10), "b", "c")
		r[1].fails(nil, "message too long")
		peer := w.Accept(up)
		requests := peer.Datagrams()
		for _, datagram := range []string{"garbage\n", "half", "0 none\n", requests[1], requests[1], requests[0]} {
			peer.Send(datagram)
		}
		r[0].is("a")
		r[2].is("b")
		w.Advance(timeout)
		r[3].fails(context.DeadlineExceeded)
		peer.Send(requests[2])
		equal(t, "ignored", w.Server.Stats().Clients["tagged"].Calls.IgnoredReplies, 3)
	})
}

func TestUDPIDsAreShuffled(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		r := w.calls(w.tagged, "udp://"+up, numbered(255)...)
		peer := w.Accept(up)
		var ids []int
		steps := map[uint8]bool{}
		for i, request := range peer.Datagrams() {
			id, _ := strconv.Atoi(idOf(request))
			if i > 0 {
				steps[uint8(id-ids[i-1])] = true
			}
			ids = append(ids, id)
			peer.Send(request)
			r[i].is(r[i].text)
		}
		if len(steps) < 64 { // a random order has about 160
			t.Errorf("each id gives away the next: %v", ids)
		}
		slices.Sort(ids)
		equal(t, "different ids", len(slices.Compact(ids)), 255)
		equal(t, "least id", ids[0], 1)
	})
}

func TestUDPIDsStartAnywhere(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		first := map[string]bool{}
		for _, port := range "123456789" {
			addr := "127.0.0.1:700" + string(port)
			w.call(w.tagged, "udp://"+addr, "a")
			first[idOf(w.Accept(addr).Output())] = true
		}
		if len(first) == 1 {
			t.Errorf("every socket began with %v", first)
		}
	})
}
