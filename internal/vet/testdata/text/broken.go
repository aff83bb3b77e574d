package main

import (
	"bytes"
	"sync"

	"github.com/loopgen/loopgen/runtime/loop"
)

type pair struct{ a, b []byte }

func (p *pair) set(b []byte) (x, y []byte) { return b }

// broken has the errors of code in the making, which must not upset the checks.
func broken(line []byte, c loop.Conn[missing]) (n missing) {
	a, b := missing.Call(line), line, line
	var c, d = line
	x := missing{line, b: a}
	y := &pair{line, line, line}
	y.c, y.a.z, *x, x[0], missing.field, f().g = line, line, line, line, line, line
	for k, v := range missing(line) {
		k.set(v)
	}
	switch z := x.(type) {
	case missing:
		z <- []byte()
	}
	if len() == 0 || missing.ok && x.y == nil || len(missing) > 0 {
		line = missing(line)
	}
	c.After()
	c.Ref().Send()
	loop.Conn[[]byte]{}.Await()
	new(sync.Map).Store()
	bytes.Cut().set(append(), new())
	y.set(line, line, &a)
	go missing.f(x.y)
	go func(missing) { x.y.z(); missing.a.b = y.nothing }()
	return line, line
}

func crosses(each loop.Each[missing], c missing) {
	each.Do()
	each.Do(missing(), missing)
	each.Broadcast(c, func(m *missing) { c.x.y(m, pair.z); each.Do(0, missing.f) })
	_ = each.Do
}
