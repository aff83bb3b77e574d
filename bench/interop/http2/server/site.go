// Package server is the generated server that HTTP/2's clients are set against.
package server

// The generator's dependencies are in the root module.
//go:generate go -C ../../../.. tool loopgen generate bench/interop/http2/server/loopgen.yaml

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/codec/websocket"
	"github.com/loopgen/loopgen/runtime/loop"
)

// A Conn takes responses.
type Conn = loop.Conn[http1.Response]

// Shared is what a test and the routes tell each other.
type Shared struct {
	Gathering sync.WaitGroup // the requests of /gather that are still to come
	Events    chan string    // for /events to send
	Abandoned chan error     // why the context of /events ended
}

// Guard refuses every request, before its body.
type Guard struct{}

func (Guard) OnMessage(_ Conn, r http1.Request) (http1.Request, error) {
	return r, &http1.Error{Status: http.StatusUnauthorized}
}

// Site has the routes.
type Site struct {
	shared *Shared
	mirror loop.Switcher[Mirror]
}

func NewSite(shared *Shared, mirror loop.Switcher[Mirror]) Site { return Site{shared, mirror} }

// Page is also what h2spec asks for, by GET and by POST.
func (Site) Page(c Conn, _ http1.Request) error {
	return c.Write(http1.Response{ContentType: "text/html", Body: []byte("<p>ready</p>")})
}

func (Site) Version(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Proto) }

func (Site) Echo(c Conn, r http1.Request) error {
	return c.Write(http1.Response{ContentType: "application/octet-stream", Body: r.Body()})
}

// Sum reads the body as it arrives, and answers with its hash and the request's trailer.
func (Site) Sum(w http.ResponseWriter, r *http.Request) {
	hash := sha256.New()
	if _, err := io.Copy(hash, r.Body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	_, _ = fmt.Fprintf(w, "%x%s", hash.Sum(nil), r.Trailer.Get("Note"))
}

// Lines streams n lines, and counts them in a trailer.
func (Site) Lines(w http.ResponseWriter, r *http.Request) {
	n, _ := strconv.Atoi(r.FormValue("n")) // none, if it is no number
	w.Header().Set("Content-Type", "text/plain")
	w.Header().Set("Trailer", "Lines")
	for i := range n {
		if _, err := fmt.Fprintln(w, "line", i+1); err != nil {
			return
		}
	}
	w.Header().Set("Lines", strconv.Itoa(n))
}

// Gather answers none of the requests until all have come.
func (s Site) Gather(w http.ResponseWriter, r *http.Request) {
	s.shared.Gathering.Done()
	s.shared.Gathering.Wait()
	_, _ = io.WriteString(w, r.FormValue("id")+" "+r.RemoteAddr)
}

// Events sends each event at once, until the client leaves.
func (s Site) Events(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	for {
		w.(http.Flusher).Flush()
		select {
		case event := <-s.shared.Events:
			_, _ = io.WriteString(w, event)
		case <-r.Context().Done():
			s.shared.Abandoned <- r.Context().Err()
			return
		}
	}
}

// Cookies sets three, and answers with those of the request.
func (Site) Cookies(w http.ResponseWriter, r *http.Request) {
	for _, name := range []string{"a", "b", "c"} {
		http.SetCookie(w, &http.Cookie{Name: name, Value: name + name, Secure: true})
	}
	_, _ = fmt.Fprintf(w, "%q", r.Header["Cookie"])
}

func (s Site) WebSocket(c Conn, r http1.Request) error {
	return websocket.Upgrade(c, r, s.mirror, Mirror{}, websocket.Options{})
}

// Mirror returns each message.
type Mirror struct{}

func (Mirror) OnMessage(c loop.Conn[websocket.Message], m websocket.Message) error { return c.Write(m) }
