//go:build audit

package excluded

import "context"

func (*Echo) OnOpen(Conn) error { return nil } // want does not use Echo.OnOpen

func (base) OnEOF(Conn) error { return nil } // want does not use base.OnEOF

func NewEcho() Echo { return Echo{} } // want does not use NewEcho

func (Store) Run(context.Context) error { return nil } // want does not use Store.Run

func (Echo) OnShutdown(Conn) error { return nil } //loopgen:ignore

func (Echo) OnClose(Conn, error) {}

func (Echo) helper() {}

func (Store) OnOpen() {}
