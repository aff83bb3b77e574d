package testkit

import (
	"bufio"
	"io"
	"net"
	"strings"
	"testing"
	"time"
)

// A Client is a connection whose helpers fail the test. Call those from the
// test's own goroutine.
type Client struct {
	net.Conn
	t  testing.TB
	in *bufio.Reader
}

// Dial connects to addr until the end of the test.
func Dial(t testing.TB, addr net.Addr) *Client {
	t.Helper()
	conn, err := net.DialTimeout(addr.Network(), addr.String(), Patience)
	Must(t, err)
	return NewClient(t, conn)
}

// NewClient takes over conn until the end of the test.
func NewClient(t testing.TB, conn net.Conn) *Client {
	t.Helper()
	t.Cleanup(func() { _ = conn.Close() })
	Must(t, conn.SetDeadline(time.Now().Add(2*Patience)))
	return &Client{conn, t, bufio.NewReader(conn)}
}

func (c *Client) Read(b []byte) (int, error) { return c.in.Read(b) }

// Send writes all of text.
func (c *Client) Send(text string) {
	c.t.Helper()
	_, err := io.WriteString(c.Conn, text)
	Must(c.t, err)
}

// Line reads a line, and drops its LF.
func (c *Client) Line() string {
	c.t.Helper()
	line, err := c.in.ReadString('\n')
	if err != nil {
		c.t.Fatalf("read %.200q, and then: %v", line, err)
	}
	return strings.TrimSuffix(line, "\n")
}

// Expect reads as many bytes as want has, which must be those.
func (c *Client) Expect(want string) {
	c.t.Helper()
	got := make([]byte, len(want))
	if n, err := io.ReadFull(c.in, got); err != nil || string(got) != want {
		c.t.Fatalf("read %.200q (%d bytes, error %v), want %.200q (%d bytes)", got[:n], n, err, want, len(want))
	}
}

// Rest reads to a clean end of the stream.
func (c *Client) Rest() string {
	c.t.Helper()
	rest, err := io.ReadAll(c.in)
	if err != nil {
		c.t.Fatalf("read %.200q (%d bytes), and then: %v", rest, len(rest), err)
	}
	return string(rest)
}

// CloseWrite sends a FIN.
func (c *Client) CloseWrite() {
	c.t.Helper()
	Must(c.t, c.Conn.(interface{ CloseWrite() error }).CloseWrite())
}

// Reset closes a TCP connection with a reset.
func (c *Client) Reset() {
	c.t.Helper()
	Must(c.t, c.Conn.(*net.TCPConn).SetLinger(0))
	Must(c.t, c.Close())
}
