package grpcgen

import (
	"bytes"
	"errors"
	"io"
	"testing"
)

// However the input is cut, a service gets the messages and the error that it would from all of it at once.
func FuzzInbox(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x00\x02ab\x01\x00\x00\x00\x00\x00\x00\x00\x00\x09c"), uint8(3))
	f.Add([]byte("\x00\x00\x00\x00\x01a\x00\xff\xff\xff\xffb"), uint8(0))
	const limit = 700
	read := func(data []byte, log *bytes.Buffer) error {
		for {
			m, rest, err := cutMessage(data, limit)
			if err != nil {
				return err
			}
			log.Write(append([]byte{m.flag, '|'}, m.payload...))
			data = rest
		}
	}
	f.Fuzz(func(t *testing.T, data []byte, step uint8) {
		var want, got bytes.Buffer
		wantErr, gotErr := read(data, &want), io.EOF
		var in inbox
		for rest := data; !in.complete; {
			n := min(int(step)+1, len(rest))
			in.complete = n == len(rest)
			in.add(rest[:n], limit, limit)
			rest = rest[n:]
			for errors.Is(gotErr, io.EOF) && (in.whole > 0 || in.complete && in.arrived != nil) {
				batch := in.take()
				gotErr = read(batch.data, &got)
				batch.free()
			}
		}
		if got.String() != want.String() || gotErr.Error() != wantErr.Error() {
			t.Errorf("got %q and %v, want %q and %v", &got, gotErr, &want, wantErr)
		}
	})
}
