// Package notes is the service of the json suite, as typed routes and as net/http
// handlers. Unlike that of examples/api it begins with a note, and keeps no new
// ones, so every reply is the same.
package notes

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/loopgen/loopgen/runtime/codec/http1"
)

// A Note is what the routes return.
type Note struct {
	ID   string   `json:"id"`
	Text string   `json:"text"`
	Tags []string `json:"tags"`
}

// A Draft is the body of a POST.
type Draft struct {
	Text string   `json:"text"`
	Tags []string `json:"tags"`
}

var (
	stored    = map[string]Note{"7": {"7", "Water the plants on Friday", []string{"home", "weekly"}}}
	errNoNote = &http1.Error{Status: 404, Message: "there is no such note"}
)

// find and add stand for calls to a database.
func find(_ context.Context, id string) (Note, bool) {
	note, ok := stored[id]
	return note, ok
}

func add(_ context.Context, d Draft) Note { return Note{"8", d.Text, d.Tags} }

// Typed is the service as blocking typed routes.
type Typed struct{}

// Get is GET /notes/{id}.
func (Typed) Get(ctx context.Context, r http1.Request) (Note, error) {
	note, ok := find(ctx, string(r.PathValue("id")))
	if !ok {
		return note, errNoNote
	}
	return note, nil
}

// Post is POST /notes.
func (Typed) Post(ctx context.Context, _ http1.Request, d Draft) (Note, error) {
	return add(ctx, d), nil
}

// Plain is the service as net/http handlers.
type Plain struct{}

// Get is GET /notes/{id}.
func (Plain) Get(w http.ResponseWriter, r *http.Request) {
	note, ok := find(r.Context(), r.PathValue("id"))
	if !ok {
		http.Error(w, errNoNote.Message, errNoNote.Status)
		return
	}
	reply(w, &note)
}

// Post is POST /notes.
func (Plain) Post(w http.ResponseWriter, r *http.Request) {
	var d Draft
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 16<<20)).Decode(&d); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	reply(w, new(add(r.Context(), d)))
}

var contentType = []string{"application/json"}

func reply(w http.ResponseWriter, note *Note) {
	body, err := json.Marshal(note)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header()["Content-Type"] = contentType // which saves Set's allocation
	_, _ = w.Write(body)
}
