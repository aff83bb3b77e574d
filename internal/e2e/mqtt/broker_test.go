package mqtt_test

import (
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/mqtt/broker"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/looptest"
)

const (
	accepted   = "\x20\x02\x00\x00"
	ping, pong = "\xc0\x00", "\xd0\x00"
	disconnect = "\xe0\x00"
)

var (
	connect     = packet(0x10, sized("MQTT"), "\x04\x02\x00\x0a", sized(""))
	connectWill = packet(0x10, sized("MQTT"), "\x04\x06\x00\x00", sized("id"), sized("wills"), sized("gone"))
)

func publish(topic, payload string) string { return packet(0x30, sized(topic), payload) }

type server struct {
	*broker.Server
	t   *testing.T
	log *testkit.Log
}

func start(t *testing.T) server {
	log := testkit.NewLog(t)
	s, err := broker.New(broker.Config{Threads: 2, Logger: log.Logger()})
	testkit.Must(t, err)
	testkit.Start(t, s)
	return server{s, t, log}
}

// join connects a client that subscribes to the filters.
func (s server) join(hello string, filters ...string) *testkit.Client {
	s.t.Helper()
	c := testkit.Dial(s.t, s.Addr())
	c.Send(hello)
	c.Expect(accepted)
	for _, filter := range filters {
		c.Send(packet(0x82, "\x00\x07", sized(filter), "\x01"))
		c.Expect("\x90\x03\x00\x07\x00")
	}
	return c
}

// exchange expects nothing but want before the answer to a ping, which comes after
// what c has published is delivered.
func exchange(c *testkit.Client, send, want string) {
	c.Send(send + ping)
	c.Expect(want + pong)
}

// The cases are those of section 4.7 of the standard.
func TestFilters(t *testing.T) {
	topics := []string{"sport", "sport/", "sport/tennis/player1", "sport/tennis/player1/ranking", "/finance", "$SYS/monitor/Clients"}
	s := start(t)
	publisher := s.join(connect)
	for filter, matching := range map[string][]int{
		"#":                      {0, 1, 2, 3, 4},
		"sport/#":                {0, 1, 2, 3},
		"sport/tennis/player1/#": {2, 3},
		"sport/tennis/+":         {2},
		"sport/+":                {1},
		"+":                      {0},
		"+/+":                    {1, 4},
		"/+":                     {4},
		"+/monitor/Clients":      {},
		"$SYS/#":                 {5},
		"Sport":                  {},
	} {
		subscriber, want := s.join(connect, filter), ""
		for i, topic := range topics {
			exchange(publisher, publish(topic, filter), "")
			if slices.Contains(matching, i) {
				want += publish(topic, filter)
			}
		}
		exchange(subscriber, "", want)
	}
}

func TestUnsubscribe(t *testing.T) {
	c := start(t).join(connect, "a", "+", "b/c")
	exchange(c, publish("a", "once"), publish("a", "once"))
	exchange(c, packet(0xa2, "\x01\x02", sized("a"), sized("never"), sized("+")), "\xb0\x02\x01\x02")
	exchange(c, publish("a", "unheard")+publish("b/c", ""), publish("b/c", ""))
}

func TestTooManyFilters(t *testing.T) {
	request := "\x00\x01"
	for i := range 65 {
		request += sized(strings.Repeat("a", i+1)) + "\x00"
	}
	exchange(start(t).join(connect), packet(0x82, request), packet(0x90, "\x00\x01", strings.Repeat("\x00", 64), "\x80"))
}

func TestLongPayloads(t *testing.T) {
	c := start(t).join(connect, "t")
	for _, size := range []int{124, 125, 16380, 16381, 200_000} {
		message := publish("t", strings.Repeat("\xa5", size))
		exchange(c, message, message)
	}
}

func TestWill(t *testing.T) {
	s := start(t)
	heir := s.join(connect, "wills")
	s.join(connectWill).Reset()
	heir.Expect(publish("wills", "gone"))

	polite := s.join(connectWill)
	polite.Send(disconnect)
	if rest := polite.Rest(); rest != "" {
		t.Errorf("got %q after DISCONNECT", rest)
	}
	s.join(packet(0x10, sized("MQTT"), "\x04\x06\x00\x00", sized(""), sized("wills"), sized("rude"))).Send("\xe1\x00")
	heir.Expect(publish("wills", "rude"))
	exchange(heir, "", "")
}

func TestViolationsClose(t *testing.T) {
	for name, test := range map[string]struct{ send, want, logged string }{
		"no CONNECT":        {ping, "", "kind 12 is out of turn"},
		"a second CONNECT":  {connect + connect, accepted, "kind 1 is out of turn"},
		"level 3":           {packet(0x10, sized("MQTT"), "\x03\x02\x00\x00", sized("")), "\x20\x02\x00\x01", ""},
		"MQTT 5":            {packet(0x10, sized("MQTT"), "\x05\x02\x00\x00", "\x03\x21\x00\x14", sized("")), "\x20\x02\x00\x01", ""},
		"a nameless return": {packet(0x10, sized("MQTT"), "\x04\x00\x00\x00", sized("")), "\x20\x02\x00\x02", ""},
		"a lone password":   {packet(0x10, sized("MQTT"), "\x04\x42\x00\x00", sized(""), sized("p")), "", "contradict"},
		"a wildcard topic":  {connect + publish("a/#", ""), accepted, "cannot be a topic"},
		"a bad filter":      {connect + packet(0x82, "\x00\x01", sized("a/#/b"), "\x00"), accepted, "cannot be a filter"},
		"a bad body":        {connect + publish("\xff", ""), accepted, "Publish.topic at byte"},
		"reserved flags":    {connect + "\xc1\x00", accepted, "PingReq.flags at byte 0"},
		"over max_frame":    {connect + "\x30\xff\xff\xff\x7f", accepted, "max_frame"},
		"a server's packet": {connect + pong, accepted, "unexpected PingResp{}"},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			c := testkit.Dial(t, s.Addr())
			c.Send(test.send)
			c.Expect(test.want)
			if rest, _ := io.ReadAll(c); len(rest) > 0 { // the close may be a reset
				t.Errorf("got %q more", rest)
			}
			s.log.Await(t, test.logged)
		})
	}
}

func TestKeepAlive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := looptest.Start(t, broker.New, broker.Config{Threads: 1})
		c := n.Dial()
		c.Trickle(connect)
		n.Advance(14 * time.Second)
		c.Trickle(ping)
		c.Expect(accepted + pong)
		if n.Advance(16 * time.Second); !c.Closed() {
			t.Error("still open after one and a half times its keep-alive")
		}
	})
}
