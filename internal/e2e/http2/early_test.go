package http2_test

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/loopgen/loopgen/internal/e2e/http2/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
	"github.com/loopgen/loopgen/runtime/looptest"
)

func TestAnEarlyResponseComesApartFromItsReset(t *testing.T) {
	for name, c := range map[string]struct {
		then func(*http2.Framer) error
		want string
	}{
		"the client goes on": {func(f *http2.Framer) error { return f.WriteData(1, false, []byte("more")) }, "RST_STREAM NO_ERROR;"},
		"it ends the body":   {func(f *http2.Framer) error { return f.WriteData(1, true, nil) }, ""},
		"it resets":          {func(f *http2.Framer) error { return f.WriteRSTStream(1, http2.ErrCodeCancel) }, ""},
		"it breaks the connection": {
			func(f *http2.Framer) error { return f.WriteData(3, true, nil) }, "RST_STREAM NO_ERROR;",
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				n := looptest.Start(t, fixture.New, fixture.Config{
					Hooks: echoes(), Logger: testkit.NewLog(t).Logger(), LookupEnv: noVariables,
					SecureTLS: &tls.Config{Certificates: testcert.NewAuthority().Issue("localhost").Certificates()},
				})
				peer := n.DialTo(n.Server.WebAddr())
				defer peer.Close()
				sent := bytes.NewBufferString(http2.ClientPreface)
				framer := http2.NewFramer(sent, nil)
				exchange := func(wait time.Duration, want string) {
					t.Helper()
					peer.Send(string(sent.Next(sent.Len())))
					n.Advance(wait)
					if got := framesOfStreams(peer.Output()); got != want {
						t.Fatalf("got %q, want %q", got, want)
					}
				}

				var block bytes.Buffer
				for _, f := range [][2]string{{":method", "POST"}, {":scheme", "http"}, {":authority", "a"}, {":path", "/small"}} {
					testkit.Must(t, hpack.NewEncoder(&block).WriteField(hpack.HeaderField{Name: f[0], Value: f[1]}))
				}
				testkit.Must(t, framer.WriteSettings())
				testkit.Must(t, framer.WriteHeaders(http2.HeadersFrameParam{StreamID: 1, BlockFragment: block.Bytes(), EndHeaders: true}))
				testkit.Must(t, framer.WriteData(1, false, []byte("more than max_body")))
				exchange(10*time.Millisecond, "HEADERS;DATA;")

				testkit.Must(t, c.then(framer))
				exchange(time.Second, c.want)
			})
		})
	}
}

// framesOfStreams names those in output that are not about the connection or a window.
func framesOfStreams(output string) (names string) {
	for framer := http2.NewFramer(nil, strings.NewReader(output)); ; {
		switch f, _ := framer.ReadFrame(); f := f.(type) {
		case nil:
			return names
		case *http2.RSTStreamFrame:
			names += fmt.Sprintf("%v %v;", f.Type, f.ErrCode)
		case *http2.HeadersFrame, *http2.DataFrame:
			names += fmt.Sprintf("%v;", f.Header().Type)
		}
	}
}
