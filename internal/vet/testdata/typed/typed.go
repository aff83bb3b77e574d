package typed

import (
	"context"
	"time"

	"github.com/loopgen/loopgen/runtime/codec/http1"
)

type API struct{ kept []byte }

type Item struct{}

func (Item) Validate() error {
	time.Sleep(time.Second) // want time.Sleep blocks the loop
	return nil
}

func (*API) OnLoop([]Item) error {
	time.Sleep(time.Second) // want time.Sleep blocks the loop
	return nil
}

type Slow struct{}

func (Slow) Validate() error {
	time.Sleep(time.Second)
	return nil
}

func (*API) OffLoop(context.Context, Slow) error {
	time.Sleep(time.Second)
	return nil
}

type Upload struct {
	Data []byte `query:"data"`
}

func (a *API) Keep(r http1.Request, in Upload) error {
	a.kept = in.Data
	a.kept = r.Cookie("a") // want is borrowed
	return nil
}
