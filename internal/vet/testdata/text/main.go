package main

import (
	"database/sql"

	"github.com/loopgen/loopgen/runtime/loop"
)

type Login struct {
	db   *sql.DB
	name []byte
}

func (l *Login) OnMessage(c loop.Conn[[]byte], line []byte) error {
	l.name = line
	größe := line[1:]
	go func() { println("größe", größe) }()
	broken(line)
	return l.record()
}

func (l *Login) record() error {
	_, err := l.db.Exec("INSERT INTO logins VALUES (?)", l.name)
	return err
}

func (l *Login) OnOpen(c loop.Conn[[]byte]) error { return c.Write(l.name) }

func main() { Main() }
