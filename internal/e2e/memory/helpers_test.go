package memory_test

import (
	"bufio"
	"crypto/tls"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/memory/handler"
	"github.com/loopgen/loopgen/internal/e2e/memory/roomy"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
)

const (
	kib = 1 << 10
	mib = 1 << 20
)

var authority = testcert.NewAuthority()

func roomyConfig(log *testkit.Log, std http.HandlerFunc) roomy.Config {
	secure := &tls.Config{Certificates: authority.Issue("server").Certificates()}
	return roomy.Config{Hooks: &handler.Hooks{Std: std}, Logger: log.Logger(), SecureWebTLS: secure, SecureRedisTLS: secure}
}

// startRoomy starts the server with the default limits, on real sockets.
func startRoomy(t *testing.T, std http.HandlerFunc) (*roomy.Server, *testkit.Log) {
	t.Helper()
	log := testkit.NewLog(t)
	s, err := roomy.New(roomyConfig(log, std))
	testkit.Must(t, err)
	testkit.Start(t, s)
	return s, log
}

func dialTLS(t *testing.T, addr net.Addr) *testkit.Client {
	t.Helper()
	conn, err := tls.Dial("tcp", addr.String(), &tls.Config{RootCAs: authority.Pool})
	testkit.Must(t, err)
	return testkit.NewClient(t, conn)
}

func get(path string, fields ...string) string {
	return "GET " + path + " HTTP/1.1\r\nHost: a\r\n" + strings.Join(append(fields, ""), "\r\n") + "\r\n"
}

func post(path, body string, fields ...string) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n%s\r\n%s", path, len(body), strings.Join(append(fields, ""), "\r\n"), body)
}

func readResponse(t *testing.T, in io.Reader) (response *http.Response, body string) {
	t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(in), nil)
	testkit.Must(t, err)
	all, err := io.ReadAll(response.Body)
	testkit.Must(t, err)
	return response, string(all)
}

func expectResponse(t *testing.T, in io.Reader, status int, want string) *http.Response {
	t.Helper()
	response, body := readResponse(t, in)
	if response.StatusCode != status || body != want {
		t.Fatalf("got %d %.60q (%d bytes), want %d %.60q (%d bytes)", response.StatusCode, body, len(body), status, want, len(want))
	}
	return response
}

var handshake = get("/ws", "Upgrade: websocket", "Connection: Upgrade", "Sec-WebSocket-Version: 13", "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==")

// The first bytes of WebSocket frames.
const (
	textFrame     = 0x81
	binaryFrame   = 0x82
	closeFrame    = 0x88
	firstFragment = 0x02
	lastFragment  = 0x80
)

func serverFrame(first byte, payload string) string {
	head := []byte{first, byte(len(payload))}
	switch n := len(payload); {
	case n > 0xffff:
		head = binary.BigEndian.AppendUint64([]byte{first, 127}, uint64(n))
	case n > 125:
		head = binary.BigEndian.AppendUint16([]byte{first, 126}, uint16(n))
	}
	return string(head) + payload
}

// clientFrame is masked with zeros.
func clientFrame(first byte, payload string) string {
	head := []byte(strings.TrimSuffix(serverFrame(first, payload), payload))
	head[1] |= 0x80
	return string(head) + "\x00\x00\x00\x00" + payload
}

func bulk(text string) string { return fmt.Sprintf("$%d\r\n%s\r\n", len(text), text) }

func command(name, arg string) string { return "*2\r\n" + bulk(name) + bulk(arg) }

func filler(n int) string { return strings.Repeat("x", n) }

func zeros(n int) string { return strings.Repeat("\x00", n) }
