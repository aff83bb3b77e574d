// Package orders is the routes of the service. Their comments and types are its OpenAPI document.
package orders

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/loopgen/loopgen/examples/orders/auth"
	"github.com/loopgen/loopgen/examples/orders/store"
	"github.com/loopgen/loopgen/runtime/codec/http1"
)

// API has a method for each route. Those that take a context run off the loop, where they
// can wait for the database.
type API struct{ db *store.DB }

// NewAPI is called for each connection.
func NewAPI(db *store.DB) API { return API{db} }

var errNoOrder = &http1.Error{Status: 404, Message: "there is no such order"}

// A Quote is what an order would cost.
type Quote struct {
	Currency   string `json:"currency"`
	TotalCents int64  `json:"total_cents"`
}

// Quote prices an order, and does not place it.
func (API) Quote(d Draft) (Quote, error) { return Quote{d.Currency, d.total()}, nil }

// Created is a new order, and where to find it.
type Created struct {
	Order
	Location string `header:"Location"`
}

// HTTPStatus is that of the response.
func (Created) HTTPStatus() int { return 201 }

// Create places an order.
func (a API) Create(ctx context.Context, r auth.Request, d Draft) (Created, error) {
	rows, _ := a.db.Query(ctx, // the rows have its error
		"INSERT INTO orders (customer, currency, note, items, total_cents) VALUES ($1, $2, $3, $4, $5) RETURNING *",
		r.User, d.Currency, d.Note, d.Items, d.total())
	o, err := pgx.CollectOneRow(rows, pgx.RowToStructByName[Order])
	return Created{o, fmt.Sprint("/orders/", o.ID)}, err
}

// A Page picks some of a list.
type Page struct {
	// After is the last id of the page before.
	After int64 `query:"after"`
	Limit int   `query:"limit" loopgen:"min=1,max=100,default=20"`
}

// List returns the caller's orders, the oldest first.
func (a API) List(ctx context.Context, r auth.Request, p Page) ([]Order, error) {
	rows, _ := a.db.Query(ctx, "SELECT * FROM orders WHERE customer = $1 AND id > $2 ORDER BY id LIMIT $3", r.User, p.After, p.Limit)
	return pgx.CollectRows(rows, pgx.RowToStructByName[Order])
}

// A Key names an order.
type Key struct {
	ID int64 `path:"id"`
}

// Get returns one of the caller's orders.
func (a API) Get(ctx context.Context, r auth.Request, k Key) (Order, error) {
	rows, _ := a.db.Query(ctx, "SELECT * FROM orders WHERE customer = $1 AND id = $2", r.User, k.ID)
	o, err := pgx.CollectOneRow(rows, pgx.RowToStructByName[Order])
	if errors.Is(err, pgx.ErrNoRows) {
		return o, errNoOrder
	}
	return o, err
}

// Delete removes anyone's order.
func (a API) Delete(ctx context.Context, _ auth.Request, k Key) error {
	done, err := a.db.Exec(ctx, "DELETE FROM orders WHERE id = $1", k.ID)
	if err == nil && done.RowsAffected() == 0 {
		return errNoOrder
	}
	return err
}
