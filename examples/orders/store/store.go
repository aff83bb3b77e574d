// Package store is the service's connection to PostgreSQL.
package store

import (
	"context"

	"github.com/jackc/pgx/v5/pgxpool"
)

// DB is state of the server, which calls the pool's Close once the requests have drained.
type DB struct{ *pgxpool.Pool }

// NewDB does not wait for the database: until that is up, the server is not ready.
func NewDB(url string) (*DB, error) {
	pool, err := pgxpool.New(context.Background(), url)
	return &DB{pool}, err
}

// Ready answers /readyz. It also fails while schema.sql has not been applied.
func (db *DB) Ready(ctx context.Context) error {
	_, err := db.Exec(ctx, "SELECT FROM orders LIMIT 0")
	return err
}
