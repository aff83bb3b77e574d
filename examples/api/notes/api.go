// Package notes is a group of typed routes, and the stage that guards it.
package notes

import "context"

// API has the routes under /notes. They take a context, and so run off the loop, where they
// could wait for a database.
type API struct{ store *Store }

// NewAPI is called for each connection.
func NewAPI(store *Store) API { return API{store} }

// A Search picks some notes.
type Search struct {
	Containing string `query:"q"`
	Limit      int    `query:"limit" loopgen:"min=1,max=1000,default=100"`
}

// List returns the user's notes, the oldest first.
func (a API) List(_ context.Context, r Request, s Search) ([]Note, error) {
	return a.store.list(r.User, s), nil
}

// A Draft is the body of a new note. One that breaks a rule gets a 400, and no call.
type Draft struct {
	Text string `json:"text" loopgen:"required,min=1,max=4000"`
}

// Created is a Note with another status than 200, and a field for the header.
type Created struct {
	Note
	Location string `header:"Location"`
}

// HTTPStatus returns 201.
func (Created) HTTPStatus() int { return 201 }

// Add keeps a new note.
func (a API) Add(_ context.Context, r Request, d Draft) (Created, error) {
	note, err := a.store.add(r.User, d.Text)
	return Created{note, "/notes/" + note.ID}, err
}

// A Key names a note.
type Key struct {
	ID string `path:"id"`
}

// Get returns a note, or an error that has a status.
func (a API) Get(_ context.Context, r Request, k Key) (Note, error) { return a.store.get(r.User, k.ID) }

// Delete has no result, so it is answered with 204.
func (a API) Delete(_ context.Context, r Request, k Key) error { return a.store.remove(r.User, k.ID) }
