// Package every is a server in which each key that may be a variable is one.
package every

//go:generate go tool loopgen generate

import (
	"net/http"
	"time"

	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

// A Level has constants that a variable can name.
type Level int

// The levels.
const (
	LevelLow Level = iota
	LevelVeryHigh
)

// An Endpoint is a struct inside a with:.
type Endpoint struct {
	Port uint16 `loopgen:"min=1"`
}

// Settings has a field of each kind.
type Settings struct {
	DSN     string  `loopgen:"min=3"`
	Small   int8    `loopgen:"max=limit"`
	Ratio   float32 `loopgen:"max=1"`
	Debug   bool
	Level   Level
	Region  string        `loopgen:"oneof=eu us"`
	Wait    time.Duration `loopgen:"min=1ms"`
	Key     []byte
	Limit   *int
	Hosts   []string
	Weights map[string]int
	Nested  Endpoint
	Pairs   []Endpoint
	Literal string
}

// Later answers through a Reply.
type Later struct{}

// OnMessage echoes.
func (Later) OnMessage(r loop.Reply[[]byte], msg []byte) error { return r.Send(msg) }

// Web has a net/http route.
type Web struct{ Name string }

// Gate is a stage of one route.
type Gate struct{ Name string }

// OnMessage lets all pass.
func (Gate) OnMessage(_ loop.Conn[http1.Response], r http1.Request) (http1.Request, error) {
	return r, nil
}

// Home is empty.
func (Web) Home(http.ResponseWriter, *http.Request) {}

// Health is a gRPC service.
type Health struct {
	healthpb.UnimplementedHealthServer
	Name string
}
