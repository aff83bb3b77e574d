package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net/netip"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/loopgen/loopgen/internal/e2e/wire/mixed"
	"github.com/loopgen/loopgen/internal/e2e/wire/query"
	"github.com/loopgen/loopgen/runtime/codec"
	"github.com/loopgen/loopgen/runtime/codec/wire"
	"github.com/loopgen/loopgen/runtime/codec/wire/wiregen"
)

// record has the id 7, and a right size and checksum.
func record(kind byte, body string) string {
	b := append(binary.BigEndian.AppendUint32([]byte{0, 7, kind}, uint32(len(body))), body...)
	return string(binary.BigEndian.AppendUint16(b, wiregen.CRC16XModem(b)))
}

const peer = "\x04\xc0\x00\x02\x01"

func TestReadErrors(t *testing.T) {
	for _, c := range []struct {
		in, want string
		is       error
	}{
		{record(1, peer+"\x02"), "Peer.named at byte 12: expected 0 or 1, but found 2", codec.ErrBadMessage},
		{record(1, peer+"\x01host\x00\x00\x00\x00\x00\x00"), "Host.port at byte 21: expected 1 to 65535, but found 0", codec.ErrBadMessage},
		{record(1, peer+"\x01\xffost\x00\x00\x00\x00\x00\x01"), "Host.name at byte 13: expected UTF-8, but found 0xff6f7374", codec.ErrMalformed},
		{record(1, peer+"\x01host"), "Host.name at byte 13: expected 8 bytes, but found 4 bytes", codec.ErrBadMessage},
		{record(1, peer+"\x00!"), "Record.body at byte 13: expected its end, but found 1 byte more", codec.ErrBadMessage},
		{record(1, "\x01!\x00"), "Peer.address at byte 8: unexpected slice size", codec.ErrBadMessage},
		{record(9, ""), "Record.kind at byte 2: expected Peer, Readings, Names, but found 9", codec.ErrBadMessage},
		{record(3, "\x00\x00\x00\x01\xff\xfe"), "Names.names at byte 11: expected a length from 0 to 32767, but found -2", codec.ErrBadMessage},
		{"\x00\x07\x01\x7f\x00\x00\x00", "Record.body at byte 3: expected a length from 0 to 67108864, but found 2130706432", codec.ErrTooLong},
		{record(9, "")[:7] + "\x00\x00", "Record.sum at byte 7: expected the checksum 0x603d, but found 0x00", wire.ErrChecksum},
		{record(1, peer)[:9], "Record at byte 9: expected 3 bytes more, but found the end of the input", io.ErrUnexpectedEOF},
		{record(1, peer+"\x00") + "!", "Record at byte 15: expected its end, but found 1 byte more", codec.ErrMalformed},
		{"", "Record at byte 0: expected a message, but found none", codec.ErrMalformed},
	} {
		err := new(mixed.Record).UnmarshalBinary([]byte(c.in))
		if _, named := errors.AsType[*wire.Error](err); !named || err.Error() != c.want || !errors.Is(err, c.is) {
			t.Errorf("%q: got %v, want %s, which is %v", c.in, err, c.want, c.is)
		}
		if bad, ok := errors.AsType[*mixed.RecordError](err); ok && (bad.Header.ID != 7 || errors.Is(err, wire.ErrChecksum)) {
			t.Errorf("%q is a sound frame with the header %v", c.in, bad.Header)
		}
	}
}

func TestADatagramIsSoundAfterItsHeader(t *testing.T) {
	for in, sound := range map[string]bool{"\x00\x07\x02\x01a": true, "\x00\x07\x00!": true, "\x00\x07": false} {
		_, n, err := new(query.Codec).Decode([]byte(in), true)
		if bad, ok := errors.AsType[*query.QueryError](err); err == nil || ok != sound || ok && (bad.Header.ID != 7 || n != len(in)) {
			t.Errorf("%q: got %d and %v", in, n, err)
		}
	}
}

func TestWriteErrors(t *testing.T) {
	named := func(name string, port uint16) mixed.RecordBody {
		return mixed.Peer{Named: true, Host: mixed.Host{Name: []byte(name), Port: port}}.RecordBody()
	}
	for want, body := range map[string]mixed.RecordBody{
		"cannot write Record.body: expected a RecordBody with a Case, but found none":                        {},
		"cannot write Host.port: expected 1 to 65535, but found 0":                                           named("a", 0),
		"cannot write Host.name: expected a length from 0 to 8, but found 9":                                 named("123456789", 1),
		"cannot write Host.name: expected no padding at its end, which reading would trim, but found 0x6100": named("a\x00", 1),
		"cannot write Peer.host: expected no value (if: named), but found one":                               mixed.Peer{Host: mixed.Host{Port: 1}}.RecordBody(),
		"cannot write Names.names: expected a length from 0 to 32767, but found 32768":                       mixed.Names{Names: [][]byte{make([]byte, 1<<15)}}.RecordBody(),
	} {
		if out, err := (mixed.Record{Body: body}).AppendBinary([]byte("before")); err == nil || err.Error() != want || string(out) != "before" {
			t.Errorf("got %q and %v, want %s", out, err, want)
		}
	}
}

func TestString(t *testing.T) {
	long := bytes.Repeat([]byte("x"), 300)
	for want, m := range map[string]mixed.Record{
		"Record{ID: 0, Kind: Kind(0), Body: none}": {},
		`Record{ID: 1, Kind: Peer, Body: Peer{Address: 192.0.2.1, Named: true, Host: Host{Name: "é", Port: 80}}}`: {
			ID: 1, Kind: mixed.KindPeer, Body: mixed.Peer{Address: netip.MustParseAddr("192.0.2.1"), Named: true, Host: mixed.Host{Name: []byte("é"), Port: 80}}.RecordBody(),
		},
		`Record{ID: 0, Kind: Kind(0), Body: Names{Names: [nil, "", "ok\r\n", 0x610a62, "` + string(long[:256]) + `"... (300 bytes, CRC 1b432d13)]}}`: {
			Body: mixed.Names{Names: [][]byte{nil, {}, []byte("ok\r\n"), []byte("a\nb"), long}}.RecordBody(),
		},
	} {
		if got := m.String(); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestReader(t *testing.T) {
	good, bad := record(1, peer+"\x00"), record(9, "")
	for name, c := range map[string]struct {
		in   io.Reader
		want []error
	}{
		"a bad message": {strings.NewReader(good + bad + good), []error{nil, codec.ErrBadMessage, nil, io.EOF, io.EOF}},
		"a cut one":     {strings.NewReader(good + good[:9]), []error{nil, io.ErrUnexpectedEOF, io.ErrUnexpectedEOF}},
		"a bad frame":   {strings.NewReader(bad[:8] + "!" + good), []error{wire.ErrChecksum, wire.ErrChecksum}},
		"a failed read": {io.MultiReader(strings.NewReader(good+good[:9]), iotest.ErrReader(os.ErrDeadlineExceeded)), []error{nil, os.ErrDeadlineExceeded}},
	} {
		r := wire.NewReader(iotest.DataErrReader(iotest.HalfReader(c.in)), new(mixed.Codec).Decode)
		for i, want := range c.want {
			if m, err := r.Read(); !errors.Is(err, want) || err == nil && m.ID != 7 {
				t.Errorf("%s: read %d gave %v and %v, want %v", name, i, m, err, want)
			}
		}
	}
}
