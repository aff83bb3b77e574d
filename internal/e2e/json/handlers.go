// Package json tests generated JSON code, against encoding/json and in the json stage.
//
// To try more random types, or fuzzed input:
//
//	go test ./internal/e2e/json -run TestRandomTypes -seed 7 -types 200
//	go test ./internal/e2e/json -run '^$' -fuzz FuzzRead -fuzztime 1m -fuzzminimizetime 0
package json

//go:generate go tool loopgen generate

import (
	"errors"

	"github.com/loopgen/loopgen/internal/e2e/json/zoo"
	"github.com/loopgen/loopgen/runtime/codec/json"
	"github.com/loopgen/loopgen/runtime/loop"
)

// Keeper answers each message with the one before it.
type Keeper struct{ last zoo.Zoo }

func (k *Keeper) OnMessage(c loop.Conn[zoo.Zoo], msg zoo.Zoo) error {
	msg, k.last = k.last, msg
	return c.Write(msg)
}

// Pricer answers an order with its total, and a bad one with what is wrong.
type Pricer struct{}

func (Pricer) OnMessage(c loop.Conn[any], o *zoo.Order) error {
	return c.Write(int(total(o)))
}

func (Pricer) OnError(c loop.Conn[any], err error) error {
	if e, ok := errors.AsType[*json.Error](err); ok {
		return c.Write([]any{e.Path, e.Offset, e.Reason})
	}
	return c.Write(err.Error())
}

func total(o *zoo.Order) (cents int64) {
	for _, item := range o.Items {
		cents += int64(item.Quantity) * item.PriceCents
	}
	return cents
}

// Embedded has the stage's methods.
type Embedded struct {
	json.Stage[[]float64, []float64]
}

// Overridden has its own, which generated code must not take the place of.
type Overridden struct{ Embedded }

func (o *Overridden) OnMessage(c loop.Conn[[]byte], frame []byte) ([]float64, error) {
	return o.Embedded.OnMessage(c, []byte("["+string(frame)+"]"))
}

func (o *Overridden) OnWrite(msg []float64) ([]byte, error) {
	frame, err := o.Embedded.OnWrite(msg)
	return append(frame, '!'), err
}

// Divider answers with 1 over each number, or with nothing if that cannot be written.
type Divider struct{}

func (Divider) OnMessage(c loop.Conn[[]float64], msg []float64) error {
	for i, x := range msg {
		msg[i] = 1 / x
	}
	if c.Write(msg) != nil {
		return c.Write(nil)
	}
	return nil
}
