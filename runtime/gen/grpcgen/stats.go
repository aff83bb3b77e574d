package grpcgen

import (
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/stats"
	"google.golang.org/grpc/status"
)

// This file gives the stats handlers their events, in grpc-go's order, on the service's goroutines.

var errPanicked = status.Error(codes.Internal, "the service panicked")

func (c *call) observed() bool { return len(c.method.server.options.StatsHandlers) > 0 }

func (c *call) note(event stats.RPCStats) {
	for _, h := range c.method.server.options.StatsHandlers {
		h.HandleRPC(c.ctx, event)
	}
}

// observe is [call.conclude] with the events that come before and after.
func (c *call) observe(invoke func() error) {
	m, peer := c.method, &c.link.peer
	c.link.tag()
	md, _ := metadata.FromIncomingContext(c.ctx)
	for _, h := range m.server.options.StatsHandlers {
		c.ctx = h.TagRPC(c.ctx, &stats.RPCTagInfo{FullMethodName: m.name})
	}
	c.note(&stats.InHeader{FullMethod: m.name, RemoteAddr: peer.Addr, LocalAddr: peer.LocalAddr, Compression: c.format.encoding, Header: md})
	began, err := time.Now(), errPanicked
	c.note(&stats.Begin{BeginTime: began, IsClientStream: m.info.IsClientStream, IsServerStream: m.info.IsServerStream})
	defer func() { c.note(&stats.End{BeginTime: began, EndTime: time.Now(), Error: err}) }()
	err = c.conclude(invoke)
}

// outgoing returns what the service has set.
func (c *call) outgoing() (header, trailer metadata.MD) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.metadata().header.Copy(), c.metadata().trailer.Copy()
}

func (c *call) noteHeader() {
	if !c.observed() {
		return
	}
	event := new(stats.OutHeader)
	event.Header, _ = c.outgoing()
	if c.format.compressor != nil {
		event.Compression = c.format.encoding
	}
	c.note(event)
}

func (c *call) noteTrailer() {
	if c.observed() {
		_, trailer := c.outgoing()
		c.note(&stats.OutTrailer{Trailer: trailer})
	}
}

func (c *call) noteReceived(v any, size, compressed int) {
	if c.observed() {
		c.note(&stats.InPayload{Payload: v, Length: size, CompressedLength: compressed, WireLength: prefixSize + compressed, RecvTime: time.Now()})
	}
}

func (c *call) noteSent(v any, size, compressed int) {
	if c.observed() {
		c.note(&stats.OutPayload{Payload: v, Length: size, CompressedLength: compressed, WireLength: prefixSize + compressed, SentTime: time.Now()})
	}
}
