//go:build linux

package main

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/bench/duel"
	"github.com/loopgen/loopgen/bench/peers/order/fastjson"
)

// The load looks at neither the header nor any other request, so a server could
// send less than the others, or not route at all.
func TestHTTPPeersDoTheSameWork(t *testing.T) {
	const missing = "GET /other HTTP/1.1\r\nHost: a\r\n\r\n"
	const wrongMethod = "DELETE /plaintext HTTP/1.1\r\nHost: a\r\n\r\n"
	for _, test := range []struct {
		suite       suite
		contentType string
		exchanges   []duel.Exchange
		refusals    map[string]int
	}{
		{httpSuite, plainText, []duel.Exchange{plaintext}, map[string]int{missing: 404, wrongMethod: 405}},
		{jsonSuite, "application/json", []duel.Exchange{getNote, postNote}, map[string]int{
			strings.Replace(getNote.Request, "7", "9", 1): 404, postJSON("/notes", `{"text":1}`): 400,
		}},
		{orderSuite, "application/json", []duel.Exchange{postOrder}, map[string]int{
			postJSON("/order", "{}"): 404, postJSON("/orders", `{"items":[{"quantity":"1"}]}`): 400,
		}},
	} {
		for _, peer := range test.suite.contestants {
			t.Run(test.suite.name+"/"+peer.name, func(t *testing.T) {
				c := dialPeer(t, startPeer(t, peer))
				in := bufio.NewReader(c)
				for _, x := range test.exchanges {
					play(t, c, step{send: strings.Repeat(x.Request, 16)})
					for range 16 {
						r, body := readResponse(t, in)
						_, err := http.ParseTime(r.Header.Get("Date"))
						if err != nil || r.StatusCode != 200 || "\r\n\r\n"+body != x.Tail || len(r.Header) != 3 ||
							r.Header.Get("Content-Type") != test.contentType || r.ContentLength != int64(len(body)) {
							t.Fatalf("got %s %v %q", r.Status, r.Header, body)
						}
					}
				}
				if peer.name == ceiling.name {
					return
				}
				for request, want := range test.refusals {
					play(t, c, step{send: request})
					if r, _ := readResponse(t, in); r.StatusCode != want {
						t.Errorf("%.30q: got %s, want %d", request, r.Status, want)
					}
				}
			})
		}
	}
}

func TestSonicIsNotAStandIn(t *testing.T) {
	if !fastjson.Compiled {
		t.Error("sonic does not support this Go, so the order suite would measure encoding/json in its name: update it")
	}
}

func readResponse(t *testing.T, in *bufio.Reader) (*http.Response, string) {
	t.Helper()
	r, err := http.ReadResponse(in, nil)
	if err != nil {
		t.Fatal(err)
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		t.Fatal(err)
	}
	return r, string(body)
}
