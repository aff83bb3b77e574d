package app

import (
	"context"
	"database/sql"

	"github.com/loopgen/loopgen/runtime/loop"
)

type Twice struct{}

func (t *Twice) Close() error              { return nil }
func (t *Twice) Run(context.Context) error { return t.Close() }

type Field struct{ *sql.DB }

func NewField() (*Field, error) {
	db, err := sql.Open("", "")
	return &Field{db}, err
}

func (f *Field) Run(context.Context) error { return f.DB.Close() }

type Dependencies struct{ DB *sql.DB }

type Unclear struct{ *sql.DB }

func NewUnclear(dependencies Dependencies) *Unclear { return &Unclear{dependencies.DB} }

type Session struct{}

func (Session) Close() {}

type Sure struct{}

func (Sure) Close() {}

type Shard struct{}

func (Shard) Ready(context.Context) error { return nil }

type Lacking struct{}

type Other struct{}

func (Other) Ready() bool { return true }

// Careful cleans up after a constructor that fails.
type Careful struct{ *sql.DB }

func NewCareful() (*Careful, error) {
	db, _ := sql.Open("", "")
	c := &Careful{db}
	if err := c.Ping(); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

type Given struct{ *sql.DB }

func NewGiven(db *sql.DB) *Given { return &Given{db} }

type Tended struct{}

func (Tended) Close() {}

type Harmless struct{}

func (h *Harmless) Close() error              { return nil }
func (h *Harmless) Run(context.Context) error { return h.Close() }

type Handler struct{ tended *Tended }

func NewHandler(tended *Tended) Handler { return Handler{tended} }

func (Handler) OnMessage(loop.Conn[[]byte], []byte) error { return nil }
func (h Handler) OnClose(loop.Conn[[]byte], error)        { h.tended.Close() }
