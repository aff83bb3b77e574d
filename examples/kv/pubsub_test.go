package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/loopgen/loopgen/generated/kv"
	"github.com/loopgen/loopgen/internal/testkit"
)

func subscribed(channel string, n int) string {
	return "*3\r\n" + bulk("subscribe") + bulk(channel) + integer(n)
}

func unsubscribed(channel string, n int) string {
	return "*3\r\n" + bulk("unsubscribe") + bulk(channel) + integer(n)
}

func message(channel, text string) string { return array("message", channel, text) }

// push turns a RESP2 array into what RESP3 sends.
func push(array string) string { return ">" + array[1:] }

func TestSubscriptions(t *testing.T) {
	srv := start(t, kv.Config{})
	c, publisher := dial(t, srv), dial(t, srv)
	c.do("UNSUBSCRIBE", "*3\r\n"+bulk("unsubscribe")+null+integer(0))
	c.do("SUBSCRIBE a b a", subscribed("a", 1)+subscribed("b", 2)+subscribed("a", 2))
	publisher.do("PUBLISH a 1", integer(1))
	publisher.do("PUBLISH other 2", integer(0))
	c.do("PING", message("a", "1")+array("pong", ""))
	c.do("UNSUBSCRIBE a other", unsubscribed("a", 1)+unsubscribed("other", 1))
	publisher.do("PUBLISH a 3", integer(0))
	publisher.do("PUBLISH b 4", integer(1))
	c.Expect(message("b", "4"))
	c.do("UNSUBSCRIBE", unsubscribed("b", 0))
	c.do("GET k", null)

	c.do("SUBSCRIBE a", subscribed("a", 1))
	c.Reset()
	publisher.await("PUBLISH a 5", 0)
}

func TestRESP3SubscriberRunsAnyCommand(t *testing.T) {
	c := dial(t, start(t, kv.Config{}))
	c.useRESP3()
	c.do("SUBSCRIBE a", push(subscribed("a", 1)))
	c.do("SET k v", ok)
	c.do("PING", pong)
	c.do("PUBLISH a own", push(message("a", "own"))+integer(1))
}

func TestSubscribersOnAllLoopsSeeOneOrder(t *testing.T) {
	const each = 2000
	srv := start(t, kv.Config{})
	subscribers, publishers := oneOnEachLoop(t, srv), oneOnEachLoop(t, srv)
	for _, c := range subscribers {
		c.do("SUBSCRIBE news", subscribed("news", 1))
	}
	for i := 0; i < each; i += 100 {
		for p, c := range publishers {
			var batch []byte
			for j := range 100 {
				batch = fmt.Appendf(batch, "PUBLISH news %d:%d\n", p, i+j)
			}
			c.Send(string(batch))
		}
	}
	var first []string
	for s, c := range subscribers {
		var heard []string
		next := map[string]int{}
		for range each * loops {
			c.Expect("*3\r\n" + bulk("message") + bulk("news"))
			c.Line()
			text := strings.TrimSpace(c.Line())
			from, i, _ := strings.Cut(text, ":")
			if i != fmt.Sprint(next[from]) {
				t.Fatalf("subscriber %d got %s in place of %s:%d", s, text, from, next[from])
			}
			next[from]++
			heard = append(heard, text)
		}
		if first == nil {
			first = heard
		} else if !slices.Equal(heard, first) {
			t.Errorf("subscriber %d saw another order than the first", s)
		}
	}
	for _, c := range publishers {
		c.Expect(strings.Repeat(integer(loops), each))
	}
}

// PUBLISH counts exactly the messages that come between the two confirmations.
func TestUnsubscribeRacesWithPublish(t *testing.T) {
	const rounds, batch = 200, 50
	srv := start(t, kv.Config{})
	c, publisher := dial(t, srv), dial(t, srv)
	for range rounds {
		c.do("SUBSCRIBE a", subscribed("a", 1))
		publisher.Send(strings.Repeat("PUBLISH a m\n", batch))
		c.Send(request("UNSUBSCRIBE a"))
		counted := 0
		for range batch {
			counted += publisher.readInt()
		}
		c.Expect(strings.Repeat(message("a", "m"), counted) + unsubscribed("a", 0))
	}
	c.do("PING", pong)
}

func TestStalledSubscriberIsDroppedWhileOthersHearAll(t *testing.T) {
	srv := start(t, kv.Config{})
	stalled, reader, publisher := dial(t, srv), dial(t, srv), dial(t, srv)
	stalled.do("SUBSCRIBE a", subscribed("a", 1))
	reader.do("SUBSCRIBE a", subscribed("a", 1))
	text := strings.Repeat("x", 1<<20)
	for sent, heard := 0, 2; heard == 2; sent++ {
		if sent == 100 { // the limit is 32, and the kernel takes some more
			t.Fatal("the stalled subscriber was not dropped")
		}
		publisher.Send(array("PUBLISH", "a", text))
		heard = publisher.readInt()
		reader.Expect(message("a", text))
		if heard == 1 && sent < 32 {
			t.Fatalf("dropped after only %d MiB", sent)
		}
	}
	if _, err := io.Copy(io.Discard, stalled.Client); !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("the stream was cut short, but ended with %v and not a reset", err)
	}
}

func TestSubscriptionsAreBounded(t *testing.T) {
	c := dial(t, start(t, kv.Config{}))
	a, b := strings.Repeat("a", 9<<20), strings.Repeat("b", 9<<20)
	c.Send(array("SUBSCRIBE", a, b))
	c.Expect(subscribed(a, 1) + failure("this client has too many subscriptions"))
	c.Send(array("UNSUBSCRIBE") + array("SUBSCRIBE", b))
	c.Expect(unsubscribed(a, 0) + subscribed(b, 1))
}

// Messages also wait while the subscriber's own loop is busy.
func TestSubscriberOnAStuckLoopIsDropped(t *testing.T) {
	log := testkit.NewLog(t)
	srv := start(t, kv.Config{Logger: log.Logger()})
	c := dial(t, srv)
	c.do("SUBSCRIBE a", subscribed("a", 1))
	stuck, release := make(chan struct{}), make(chan struct{})
	free := sync.OnceFunc(func() { close(release) })
	defer free()
	for l := range srv.WorkerGroup().Loops() {
		if l.Connections() > 0 {
			testkit.Must(t, l.Execute(func() { close(stuck); <-release }))
		}
	}
	testkit.Receive(t, "the loop to be stuck", stuck)
	publisher, publish := dial(t, srv), array("PUBLISH", "a", strings.Repeat("x", 1<<20))
	for range 34 {
		publisher.Send(publish)
		publisher.Expect(integer(1))
	}
	free()
	if n, err := io.Copy(io.Discard, c.Client); n > 0 || !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("got %d bytes and %v, want only a reset", n, err)
	}
	log.Await(t, "not keeping up")
}
