package http1

import (
	"github.com/loopgen/loopgen/runtime/internal/buffer"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/loop"
)

// SendsFiles is part of [exchange.FileSender], as are Coding and SendFile.
func (d *driver) SendsFiles() bool {
	state := exchange.In(&d.slot)
	return state.Stages == (loop.Conn[Response]{}) && state.Scope().Transport().Layer() == nil
}

func (d *driver) Coding() bool { return (*Codec)(d).exchange().Coding() }

func (d *driver) SendFile(f buffer.File, size int) error {
	c := (*Codec)(d)
	before, after, err := c.wire.FramePart(size)
	if err == nil {
		err = c.conn().Write(before) // even if it is empty, this fails on a connection that is closed
	}
	if err != nil {
		f.Release()
		return err
	}
	c.since = c.conn().Now()
	c.exchange().Sent(size)
	t := c.exchange().Scope().Transport()
	t.BeginOutput()
	t.Out.AddFile(f, size)
	if err := t.LimitOutput(); err != nil {
		return err
	}
	return c.conn().Write(after)
}
