package handler

import (
	"slices"
	"strconv"
	"sync"

	"github.com/loopgen/loopgen/runtime/codec/http1"
)

const (
	maxNotes = 1000 // of one user
	maxText  = 16 << 10
)

var (
	errNoNote  = &http1.Error{Status: 404, Message: "there is no such note"}
	errText    = &http1.Error{Status: 422, Message: "a note needs a text of up to 16 KiB"}
	errTooMany = &http1.Error{Status: 409, Message: "you have 1000 notes; delete one first"}
)

// A Note belongs to one user.
type Note struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// Notes stands in for a database. It has server scope, so it takes a lock.
type Notes struct {
	mu     sync.Mutex
	byUser map[string][]Note
	lastID int
}

// NewNotes is called once.
func NewNotes() *Notes { return &Notes{byUser: map[string][]Note{}} }

func (n *Notes) list(user string) []Note {
	n.mu.Lock()
	defer n.mu.Unlock()
	return append([]Note{}, n.byUser[user]...) // never nil, which would be sent as null
}

func (n *Notes) add(user, text string) (Note, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch {
	case text == "" || len(text) > maxText:
		return Note{}, errText
	case len(n.byUser[user]) >= maxNotes:
		return Note{}, errTooMany
	}
	n.lastID++
	note := Note{strconv.Itoa(n.lastID), text}
	n.byUser[user] = append(n.byUser[user], note)
	return note, nil
}

func (n *Notes) index(user, id string) int {
	return slices.IndexFunc(n.byUser[user], func(note Note) bool { return note.ID == id })
}

func (n *Notes) get(user, id string) (Note, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	i := n.index(user, id)
	if i < 0 {
		return Note{}, errNoNote
	}
	return n.byUser[user][i], nil
}

func (n *Notes) remove(user, id string) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	i := n.index(user, id)
	if i < 0 {
		return errNoNote
	}
	n.byUser[user] = slices.Delete(n.byUser[user], i, i+1)
	return nil
}
