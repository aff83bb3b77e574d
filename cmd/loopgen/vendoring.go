//go:build vendoring

package main

// go mod vendor copies only the packages that something imports, under any build
// tag. Without these, a vendored module would lack a built-in codec until its
// output imported it, and the output cannot be generated without the codec.
//
// runtime/admin is left out, or every user of the tool would need Prometheus. The
// generator does not load it, so it can be vendored once the output imports it.
// So are the stages compress and trace, for the modules that they need.
// Package codec imports the package of each frame codec and stage that it names.
import (
	_ "github.com/loopgen/loopgen/runtime/codec"
	_ "github.com/loopgen/loopgen/runtime/codec/cors"
	_ "github.com/loopgen/loopgen/runtime/codec/http1"
	_ "github.com/loopgen/loopgen/runtime/codec/http1/httpjson"
	_ "github.com/loopgen/loopgen/runtime/codec/http2"
	_ "github.com/loopgen/loopgen/runtime/codec/json"
	_ "github.com/loopgen/loopgen/runtime/codec/requestid"
	_ "github.com/loopgen/loopgen/runtime/codec/resp"
	_ "github.com/loopgen/loopgen/runtime/codec/websocket"
	_ "github.com/loopgen/loopgen/runtime/codec/websocket/deflate"
	_ "github.com/loopgen/loopgen/runtime/codec/wire/wiregen"
	_ "github.com/loopgen/loopgen/runtime/gen"
	_ "github.com/loopgen/loopgen/runtime/gen/admit"
	_ "github.com/loopgen/loopgen/runtime/gen/await"
	_ "github.com/loopgen/loopgen/runtime/gen/bind"
	_ "github.com/loopgen/loopgen/runtime/gen/client"
	_ "github.com/loopgen/loopgen/runtime/gen/drain"
	_ "github.com/loopgen/loopgen/runtime/gen/groups"
	_ "github.com/loopgen/loopgen/runtime/gen/httpgen"
	_ "github.com/loopgen/loopgen/runtime/gen/jsongen"
	_ "github.com/loopgen/loopgen/runtime/gen/pool"
	_ "github.com/loopgen/loopgen/runtime/gen/proxy"
	_ "github.com/loopgen/loopgen/runtime/gen/reply"
	_ "github.com/loopgen/loopgen/runtime/gen/state"
	_ "github.com/loopgen/loopgen/runtime/gen/typed"
	_ "github.com/loopgen/loopgen/runtime/gen/udp"
	_ "github.com/loopgen/loopgen/runtime/gen/upgrade"
	_ "github.com/loopgen/loopgen/runtime/gen/vars"
	_ "github.com/loopgen/loopgen/runtime/loop"
	_ "github.com/loopgen/loopgen/runtime/looptls"
	_ "github.com/loopgen/loopgen/runtime/nethttp"
	_ "github.com/loopgen/loopgen/runtime/program"
)
