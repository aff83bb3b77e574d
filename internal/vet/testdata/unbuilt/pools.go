package unbuilt

import (
	"context"

	"github.com/loopgen/loopgen/runtime/loop"
)

type Lines = loop.Pool[[]byte, []byte]

type Caller struct {
	up     Lines // want add a NewCaller that sets up
	unused Lines
}

func (c *Caller) Serve(ctx context.Context, b []byte) ([]byte, error) { return c.up.Do(ctx, "a", b) }

type HalfCaller struct {
	first  Lines
	second Lines // want set second in NewHalfCaller
}

func NewHalfCaller(up Lines) *HalfCaller { return &HalfCaller{first: up} }

func (c *HalfCaller) Serve(ctx context.Context, b []byte) ([]byte, error) {
	b, _ = c.first.Do(ctx, "a", b)
	return c.second.Do(ctx, "a", b)
}
