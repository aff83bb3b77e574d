package notes

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/loopgen/loopgen/runtime/codec/http1"
)

const maxNotes = 1000 // of one user

var (
	errNoNote  = &http1.Error{Status: 404, Message: "there is no such note"}
	errTooMany = &http1.Error{Status: 409, Message: "you have 1000 notes; delete one first"}
)

// A Note belongs to one user.
type Note struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// Store stands in for a database. It has server scope, so it takes a lock.
type Store struct {
	mu     sync.Mutex
	byUser map[string][]Note
	lastID int
}

// NewStore is called once.
func NewStore() *Store { return &Store{byUser: map[string][]Note{}} }

func (s *Store) list(user string, wanted Search) []Note {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := []Note{} // nil would be sent as null
	for _, note := range s.byUser[user] {
		if len(found) < wanted.Limit && strings.Contains(note.Text, wanted.Containing) {
			found = append(found, note)
		}
	}
	return found
}

func (s *Store) add(user, text string) (Note, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.byUser[user]) >= maxNotes {
		return Note{}, errTooMany
	}
	s.lastID++
	note := Note{strconv.Itoa(s.lastID), text}
	s.byUser[user] = append(s.byUser[user], note)
	return note, nil
}

func (s *Store) index(user, id string) int {
	return slices.IndexFunc(s.byUser[user], func(note Note) bool { return note.ID == id })
}

func (s *Store) get(user, id string) (Note, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := s.index(user, id)
	if i < 0 {
		return Note{}, errNoNote
	}
	return s.byUser[user][i], nil
}

func (s *Store) remove(user, id string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := s.index(user, id)
	if i < 0 {
		return errNoNote
	}
	s.byUser[user] = slices.Delete(s.byUser[user], i, i+1)
	return nil
}
