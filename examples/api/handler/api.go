// Package handler is the routes of the api example.
package handler

import (
	"context"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/codec/http1/httpjson"
	"github.com/loopgen/loopgen/runtime/loop"
)

// API has a method for each route. Those that take a Conn run on the loop, and
// those that take a context run off it, where they could wait for a database.
type API struct {
	notes  *Notes
	mirror loop.Switcher[Mirror]
}

// NewAPI is called for each connection.
func NewAPI(notes *Notes, mirror loop.Switcher[Mirror]) API { return API{notes, mirror} }

var hello = http1.Text(200, "Hello, World!")

// Plaintext allocates nothing.
func (API) Plaintext(c Conn, _ Request) error { return c.Write(hello) }

type greeting struct {
	Message string `json:"message"`
}

// JSON marshals on the loop.
func (API) JSON(c Conn, _ Request) error {
	r, err := httpjson.Reply(greeting{"Hello, World!"}, nil)
	if err != nil {
		return err
	}
	return c.Write(r)
}

// Echo returns the body.
func (API) Echo(c Conn, r Request) error {
	return c.Write(http1.Response{ContentType: "application/octet-stream", Body: r.Body()})
}

// ListNotes is a typed route: its result is sent as JSON.
func (a API) ListNotes(_ context.Context, r Request) ([]Note, error) {
	return a.notes.list(r.User), nil
}

// A Draft is the body of a new note.
type Draft struct {
	Text string `json:"text"`
}

// Created is a Note with another status than 200.
type Created struct{ Note }

// HTTPStatus returns 201.
func (Created) HTTPStatus() int { return 201 }

// AddNote takes its body as JSON too.
func (a API) AddNote(_ context.Context, r Request, d Draft) (Created, error) {
	note, err := a.notes.add(r.User, d.Text)
	return Created{note}, err
}

// GetNote fails with an error that has a status.
func (a API) GetNote(_ context.Context, r Request) (Note, error) {
	return a.notes.get(r.User, string(r.PathValue("id")))
}

// DeleteNote has no result, so it is answered with 204.
func (a API) DeleteNote(_ context.Context, r Request) error {
	return a.notes.remove(r.User, string(r.PathValue("id")))
}
