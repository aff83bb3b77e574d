package tls_test

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"encoding/binary"
	"encoding/hex"
	"io"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/kerneltest"
	"github.com/loopgen/loopgen/runtime/looptest"
)

// A rekeyer writes a client's TLS 1.3 records itself, because crypto/tls has no
// way to ask for a key update. Its peer still reads the server's.
type rekeyer struct {
	peer
	t        *testing.T
	raw      *looptest.Peer
	secret   []byte
	sequence uint64
}

func newRekeyer(t *testing.T, raw *looptest.Peer) *rekeyer {
	var keys strings.Builder
	config := trusting(tls.VersionTLS13)
	config.KeyLogWriter = &keys
	p := over(t, raw.Conn(), config)
	testkit.Must(t, p.tls.Handshake())
	if p.tls.ConnectionState().CipherSuite != tls.TLS_AES_128_GCM_SHA256 {
		t.Skip("needs AES instructions, for crypto/tls to choose AES-GCM")
	}
	secret, err := hex.DecodeString(regexp.MustCompile(`CLIENT_TRAFFIC_SECRET_0 \w+ (\w+)`).FindStringSubmatch(keys.String())[1])
	testkit.Must(t, err)
	return &rekeyer{peer: p, t: t, raw: raw, secret: secret}
}

// derive is HKDF-Expand-Label of RFC 8446, with no context.
func (r *rekeyer) derive(label string, size byte) []byte {
	label = "tls13 " + label
	b, err := hkdf.Expand(sha256.New, r.secret, string([]byte{0, size, byte(len(label))})+label+"\x00", int(size))
	testkit.Must(r.t, err)
	return b
}

func (r *rekeyer) record(kind byte, content string) string {
	block, err := aes.NewCipher(r.derive("key", 16))
	testkit.Must(r.t, err)
	aead, err := cipher.NewGCM(block)
	testkit.Must(r.t, err)
	nonce := binary.BigEndian.AppendUint64(make([]byte, 4), r.sequence)
	subtle.XORBytes(nonce, nonce, r.derive("iv", 12))
	r.sequence++
	header := binary.BigEndian.AppendUint16([]byte{23, 3, 3}, uint16(len(content)+1+aead.Overhead()))
	return string(header) + string(aead.Seal(nil, nonce, append([]byte(content), kind), header))
}

func (r *rekeyer) data(text string) string { return r.record(23, text) }

// update asks the server to change its keys too, in a message split over two records.
func (r *rekeyer) update() string {
	records := r.record(22, "\x18\x00") + r.record(22, "\x00\x01\x01")
	r.secret, r.sequence = r.derive("traffic upd", 32), 0
	return records
}

func TestKeyUpdate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, n := simulate(t, Hooks{})
		r := newRekeyer(t, n.Dial())
		r.raw.Send(r.data("one") + r.update() + r.data("two"))
		r.Expect("onetwo")
		r.raw.Trickle(r.update() + r.data("three"))
		r.Expect("three")

		r.raw.Stall() // the reply goes between output that is encrypted and output that is not
		r.raw.Send(r.data("four"))
		r.raw.Send(r.data("five"))
		r.raw.Send(r.update() + r.data("six"))
		r.raw.Unstall()
		r.Expect("fourfivesix")

		r.raw.Send(r.update())
		equal(t, "it is answered without other output", r.raw.Output() != "", true)
	})
}

// The second is under keys that the first has replaced. Before Go 1.26.2, crypto/tls
// deadlocked on it, and took the loop along.
func TestTwoKeyUpdatesInOneRecord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, n := simulate(t, Hooks{})
		r := newRekeyer(t, n.Dial())
		r.raw.Send(r.record(22, strings.Repeat("\x18\x00\x00\x01\x01", 2)))
		equal(t, "reset", r.raw.Aborted(), true)
		says(t, s.cause(), "tls: ")
		over(t, n.Dial().Conn(), trusting(0)).ping()
	})
}

func TestRepliesToKeyUpdatesCountAsOutput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, n := simulate(t, Hooks{Message: func(Conn, []byte) error { return nil }})
		r := newRekeyer(t, n.Dial())
		r.raw.Stall()
		var input strings.Builder
		for range 5000 {
			input.WriteString(r.update() + r.data("."))
		}
		r.raw.Send(input.String())
		equal(t, "the server stopped reading", r.raw.Unread() > 0, true)
		r.raw.Unstall()
		equal(t, "the unread input", r.raw.Unread(), 0)
	})
}

func TestKeyUpdateAfterTheLastOutput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		heard := ""
		s, n := simulate(t, Hooks{Message: func(c Conn, msg []byte) error { heard += string(msg); return c.CloseWrite() }})
		r := newRekeyer(t, n.Dial())
		r.raw.Send(r.data("one"))
		equal(t, "the output", r.Rest(), "")
		r.raw.Send(r.update() + r.data("two"))
		r.raw.ExpectEOF()
		s.on(func() {
			equal(t, "the session keeps a reply that can never go", kerneltest.TLSPending(s.conn()), false)
		})
		r.raw.CloseWrite()
		is(t, "the cause", s.cause(), nil)
		equal(t, "what the handler heard", heard, "onetwo")
	})
}

// The output that was encrypted is gone by then, and must not be counted on.
func TestKeyUpdateAfterTheOutputBroke(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		heard := ""
		s, n := simulate(t, Hooks{Message: func(c Conn, msg []byte) error { heard += string(msg); return c.Write(msg[:1]) }})
		r := newRekeyer(t, n.Dial())
		r.raw.Stall()
		r.raw.Send(r.data("one"))
		filler, input := noise(10_000), ""
		for range 10 { // so that a write meets the reset before the update is read
			input += r.data(filler)
		}
		input += r.update() + r.data("two")
		s.on(func() {
			_, _ = io.WriteString(r.raw.Conn(), input) // a failure shows in what is heard
			r.raw.Conn().(interface{ Reset() }).Reset()
		})
		is(t, "the cause", s.cause(), syscall.ECONNRESET)
		equal(t, "what the handler heard", heard, "one"+strings.Repeat(filler, 10)+"two")
	})
}
