package main

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strings"
)

var lines = dialect{largest: 60_000, next: func(w *worker, size int) exchange {
	line := w.text(size) + "\n"
	return exactly(line, line)
}}

var chat = dialect{
	largest: 4000,
	greet:   func(c *conn) error { return enter(c, "me", c.w.name()) },
	next: func(w *worker, size int) exchange {
		line := w.text(size) + "\n"
		return exactly(line, "me: "+line)
	},
}

var lobbyNotice = regexp.MustCompile(`^\* (what is your name\?|(me|you) (joined lobby|left))\n$`)

// enter passes through the lobby, where others come and go, to a room.
func enter(c *conn, name, room string) error {
	return c.play(manner{name: "joining"}, exchange{name + "\n/join " + room + "\n", func(in *bufio.Reader) error {
		for {
			if line, err := in.ReadString('\n'); err != nil || !lobbyNotice.MatchString(line) {
				return errors.Join(err, same(line, "* "+name+" joined "+room+"\n"))
			}
		}
	}})
}

// relay plays sent on one new connection, and expects heard on one made before it.
func relay(w *worker, listen, speak func(*conn) error, addr string, sent exchange, heard string) error {
	listener, err := w.dial(w.addr, listen)
	if err != nil {
		return err
	}
	defer listener.close()
	speaker, err := w.dial(addr, speak)
	if err != nil {
		return err
	}
	defer speaker.close()
	if err := speaker.play(manner{name: "speaking"}, sent); err != nil {
		return err
	}
	return listener.play(manner{name: "listening"}, exactly("", heard))
}

func overhear(w *worker) error {
	room, said := w.name(), chat.next(w, 100)
	as := func(name string) func(*conn) error { return func(c *conn) error { return enter(c, name, room) } }
	return relay(w, as("you"), as("me"), w.addr, said, "* me joined "+room+"\nme: "+said.request)
}

func bulk(s string) string { return fmt.Sprintf("$%d\r\n%s\r\n", len(s), s) }

func array(words ...string) string {
	text := fmt.Sprintf("*%d\r\n", len(words))
	for _, word := range words {
		text += bulk(word)
	}
	return text
}

// A key that a reset leaves behind expires.
var redis = dialect{largest: 1 << 20, next: func(w *worker, size int) exchange {
	key, value := w.name(), w.text(size)
	if size > 4000 { // left behind, these would pass for a leak
		return exactly(array("ECHO", value), bulk(value))
	}
	return exactly(array("SET", key, value, "EX", "20")+array("GET", key)+array("DEL", key), "+OK\r\n"+bulk(value)+":1\r\n")
}}

// The proxy answers PING itself, so that reply has to wait for the others.
var sharded = dialect{largest: 60_000, next: func(w *worker, size int) exchange {
	key, value := w.name(), w.text(min(size, 4000))
	echo := w.text(size)
	return exactly(
		array("SET", key, value, "EX", "20")+array("GET", key)+array("PING", echo)+array("DEL", key),
		"+OK\r\n"+bulk(value)+bulk(echo)+":1\r\n",
	)
}}

func publish(w *worker) error {
	channel, text := w.name(), w.text(100)
	subscribe := func(c *conn) error {
		return c.play(manner{name: "subscribing"}, exactly(array("SUBSCRIBE", channel), "*3\r\n"+bulk("subscribe")+bulk(channel)+":1\r\n"))
	}
	return relay(w, subscribe, nil, w.addr, exactly(array("PUBLISH", channel, text), ":1\r\n"), array("message", channel, text))
}

// The gateway's ops.
const (
	opLogin = iota + 1
	opWelcome
	opPing
	opPong
	opCommand
)

func packet(op byte, body string) string {
	return string(append(binary.BigEndian.AppendUint16(nil, uint16(1+len(body))), op)) + body
}

var device = dialect{
	largest: 8000,
	greet: func(c *conn) error {
		id := binary.BigEndian.AppendUint32(nil, uint32(c.w.id))
		return c.play(manner{name: "login"}, exactly(packet(opLogin, string(id)+token), packet(opWelcome, "")))
	},
	next: func(w *worker, size int) exchange {
		body := w.text(size)
		return exactly(packet(opPing, body), packet(opPong, body))
	},
}

func command(w *worker) error {
	operators, err := w.server.addr("operators")
	if err != nil {
		return err
	}
	text := w.text(100)
	return relay(w, device.greet, nil, operators, exactly(fmt.Sprintln(w.id, text), "queued\n"), packet(opCommand, text))
}

// count sends statsd less than its socket holds, so that none may be lost, and
// waits for its reports to add up.
func count(w *worker) error {
	c, err := net.Dial("udp", w.addr)
	if err != nil {
		return err
	}
	defer func() { _ = c.Close() }()
	const datagrams = 40
	for range datagrams {
		value, times := 1+w.rand.IntN(1000), 1+w.rand.IntN(50)
		w.total += value * times
		n, err := c.Write([]byte(strings.Repeat(fmt.Sprintf("sum:%d|c\n", value), times) + w.name() + ":1|ms"))
		if err != nil {
			return err
		}
		w.server.bytes.Add(int64(n))
	}
	w.server.checked.Add(datagrams)
	return w.server.await(fmt.Sprint("a sum of ", w.total), func() bool { return w.server.counters["sum"] == w.total })
}
