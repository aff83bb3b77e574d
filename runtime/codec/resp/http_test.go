package resp_test

import (
	"testing"

	"github.com/loopgen/loopgen/runtime/codec"
	"github.com/loopgen/loopgen/runtime/codec/resp"
)

func TestHTTPYieldsNoCommand(t *testing.T) {
	s := subject(resp.Codec{MaxFrame: 100})
	for _, line := range []string{
		"POST / HTTP/1.1", "GET /key HTTP/1.1", "PUT /a?b HTTP/1.0", "DEL /key HTTP/1.1", "OPTIONS * HTTP/1.1", "PRI * HTTP/2.0",
		"GET http://a/ HTTP/1.1", "CONNECT a:80 HTTP/1.1", "post /", "Host: a", "host:a",
	} {
		s.Expect(t, line+"\r\n\r\nSET a b\r\n", codec.ErrMalformed)
	}
}

func TestCommandsThatOnlyResembleHTTP(t *testing.T) {
	s := subject(resp.Codec{MaxFrame: 100})
	for stream, want := range map[string]string{
		"SET version HTTP/1.1\r\n":            "SET|version|HTTP/1.1",
		"SET app:version HTTP/1.1\r\n":        "SET|app:version|HTTP/1.1",
		"GET /key\r\n":                        "GET|/key",
		"POSTS a\r\n":                         "POSTS|a",
		multibulk(t, "POST", "/", "HTTP/1.1"): "POST|/|HTTP/1.1",
	} {
		s.Expect(t, stream, nil, want)
	}
}
