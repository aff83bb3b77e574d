package replies

import (
	"log/slog"

	"github.com/loopgen/loopgen/runtime/codec/resp"
	"github.com/loopgen/loopgen/runtime/loop"
)

func (p *Proxy) Forget(r Reply, cmd resp.Command) error {
	if len(cmd.Name) == 0 || r.Context().Err() != nil {
		r.Conn().Log(slog.LevelInfo, "empty")
		return nil // want Forget can return nil here with its request unanswered
	}
	if len(cmd.Name) == 1 {
		return loop.Drop
	}
	p.open <- r
	return nil
}

func (p *Proxy) Half(r Reply, cmd resp.Command) error {
	if len(cmd.Name) > 0 {
		r.Fail(loop.Drop)
	}
	return nil // want Half takes a Reply, so it owes one answer
}

func (p *Proxy) Ignore(Reply, resp.Command) error {
	return nil // want unanswered
}

func (p *Proxy) Cases(r Reply, cmd resp.Command) error {
	switch len(cmd.Name) {
	case 0:
		r.Fail(loop.Drop)
	case 1:
		return nil // want unanswered
	case 2:
		panic("never")
	}
	return nil
}

func (p *Proxy) Every(r Reply, cmd resp.Command) error {
	if len(cmd.Name) == 0 {
		r.Fail(loop.Drop)
	} else {
		for range cmd.Name {
			p.open <- r
		}
	}
	return nil
}

func (p *Proxy) Twice(r Reply, cmd resp.Command) error {
	if len(cmd.Name) == 0 {
		r.Fail(loop.Drop)
	}
	if len(cmd.Name) > 0 {
		p.open <- r
	}
	return nil
}

func (p *Proxy) Close(r Reply, cmd resp.Command) error {
	if len(cmd.Name) == 0 {
		r.Conn().After(1, func(Conn) error { return loop.ErrIdle })
		return nil
	}
	r.Conn().Close(nil)
	return nil
}
