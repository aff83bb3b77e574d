//go:build linux

package duel

import (
	"bytes"
	"crypto/tls"
	"errors"
	"net"

	"golang.org/x/sys/unix"
)

// Secured is Pipelined over TLS 1.3, with a record for each batch. The Exchange
// has neither a Tail nor a Handshake. The TLS handshakes are not measured.
type Secured Pipelined

// Open makes the connections.
func (w Secured) Open(port int) (Load, error) {
	x := w.Exchange
	batch := &batch{Exchange: x, requests: bytes.Repeat([]byte(x.Request), w.Depth), depth: w.Depth, replyLen: len(x.Reply)}
	return Pipelined(w).connect(port, batch, func(s socket) (stream, error) {
		t := newTunnel(s)
		err := t.conn.Handshake()
		t.wire.waits = false
		return t, err
	})
}

// A tunnel makes as many system calls as a bare socket does.
type tunnel struct {
	conn *tls.Conn
	wire wire
}

// newTunnel returns one that waits for input.
func newTunnel(s socket, protocols ...string) *tunnel {
	t := &tunnel{wire: wire{socket: s, waits: true}}
	t.conn = tls.Client(&t.wire, &tls.Config{
		MinVersion:         tls.VersionTLS13,
		NextProtos:         protocols,
		InsecureSkipVerify: true, // each server makes up its own authority
	})
	return t
}

func (t *tunnel) send(b []byte) error {
	_, err := t.conn.Write(b)
	return err
}

func (t *tunnel) receive(b []byte) ([]byte, error) {
	for t.wire.mayRead = true; len(b) < cap(b); {
		n, err := t.conn.Read(b[len(b):cap(b)])
		if b = b[:len(b)+n]; errors.Is(err, unix.EAGAIN) {
			break
		} else if err != nil {
			return b, err
		}
	}
	return b, nil
}

// A wire is as much of a net.Conn as crypto/tls uses here.
type wire struct {
	net.Conn
	socket  socket
	waits   bool // for input, as a handshake needs
	mayRead bool // once, and the poller tells of the rest
}

// Read returns EAGAIN, which is temporary, so that crypto/tls keeps its place.
func (w *wire) Read(b []byte) (int, error) {
	if w.waits {
		if err := w.socket.wait(unix.POLLIN); err != nil {
			return 0, err
		}
	} else if !w.mayRead {
		return 0, unix.EAGAIN
	}
	w.mayRead = false
	got, err := w.socket.receive(b[:0:len(b)])
	return len(got), err
}

func (w *wire) Write(b []byte) (int, error) { return len(b), w.socket.send(b) }
