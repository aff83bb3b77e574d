package http2

import (
	"cmp"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/h2conn"
	"github.com/loopgen/loopgen/runtime/internal/h2wire"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
	"github.com/loopgen/loopgen/runtime/loop"
)

const defaultMaxStreams = 250

// Codec is codec: http. The settings of HTTP/1 apply to both versions.
type Codec struct {
	http1.Codec
	// MaxStreams is how many requests one connection may have under way; 0 for 250.
	MaxStreams int `loopgen:"min=1,max=10000"`

	stream *h2conn.Stream // nil in HTTP/1
}

// Accept is for generated code. It returns the first scope of a connection that has the
// settings of c, and calls build for that connection if it speaks HTTP/1, or for each stream.
func (c *Codec) Accept(build func() (*gen.Scope, error)) *gen.Scope {
	return h2conn.Accept(h2conn.Config{
		Limits:        h2wire.Limits{MaxStreams: cmp.Or(c.MaxStreams, defaultMaxStreams), MaxHeader: cmp.Or(c.MaxHeader, exchange.DefaultMaxHeader)},
		MaxBody:       cmp.Or(c.MaxBody, exchange.DefaultMaxBody),
		HeaderTimeout: cmp.Or(c.HeaderTimeout, exchange.DefaultHeaderTimeout),
		BodyTimeout:   cmp.Or(c.BodyTimeout, exchange.DefaultBodyTimeout),
		IdleTimeout:   cmp.Or(c.IdleTimeout, exchange.DefaultIdleTimeout),
		Build:         build,
	})
}

// OnOpen starts the wait for the first request, or for that of the stream.
func (c *Codec) OnOpen(conn loop.Conn[[]byte]) error {
	c.stream = h2conn.Of(gen.ScopeOf(conn))
	if c.stream == nil {
		return c.Codec.OnOpen(conn)
	}
	c.stream.OnOpen(exchange.Of(&c.Codec), conn, c.AccessLog)
	return nil
}

// Decode returns the first request of in, or else takes a part of a pending body.
func (c *Codec) Decode(in []byte, atEOF bool) (http1.Request, int, error) {
	if c.stream == nil {
		return c.Codec.Decode(in, atEOF)
	}
	return c.stream.Decode(in)
}

// Encode appends a response, or a part of one. On a stream it appends only the data that
// cannot be sent yet.
func (c *Codec) Encode(dst []byte, r http1.Response) ([]byte, error) {
	if c.stream == nil {
		return c.Codec.Encode(dst, r)
	}
	return c.stream.Encode(dst, httpmsg.CastResponse[httpmsg.Response](&r))
}

// OnWritable lets a streamed response go on.
func (c *Codec) OnWritable(conn loop.Conn[[]byte]) error {
	if c.stream == nil {
		return c.Codec.OnWritable(conn)
	}
	c.stream.OnWritable()
	return nil
}

// OnShutdown closes once the requests that have arrived are answered.
func (c *Codec) OnShutdown(conn loop.Conn[[]byte]) error {
	if c.stream == nil {
		return c.Codec.OnShutdown(conn)
	}
	return nil
}

// OnError answers an error that no later handler has handled: see [http1.Error]. If the
// response has begun, it resets the stream.
func (c *Codec) OnError(conn loop.Conn[[]byte], err error) error {
	if c.stream == nil {
		return c.Codec.OnError(conn, err)
	}
	return c.stream.OnError(err)
}

// OnClose ends a request that is under way.
func (c *Codec) OnClose(conn loop.Conn[[]byte], cause error) {
	if c.stream == nil {
		c.Codec.OnClose(conn, cause)
		return
	}
	c.stream.OnClose(cause)
}
