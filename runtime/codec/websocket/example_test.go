package websocket_test

import (
	"fmt"
	"log"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/codec/websocket"
)

func ExampleCodec() {
	var c websocket.Codec
	m, _, err := c.Decode([]byte{0x81, 0x82, 1, 2, 3, 4, 'h' ^ 1, 'i' ^ 2}, false) // a client masks its frames
	if err != nil {
		log.Fatal(err)
	}
	frame, _ := c.Encode(nil, websocket.Text(m.String()+"!"))
	fmt.Printf("%q\n", frame)
	// Output: "\x81\x03hi!"
}

// A route can tell its handler which subprotocol Upgrade is about to choose.
func ExampleOptions_Subprotocol() {
	r, _, err := new(http1.Codec).Decode([]byte("GET /ws HTTP/1.1\r\nHost: h\r\nSec-WebSocket-Protocol: chat.v1, chat.v2\r\n\r\n"), false)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(websocket.Options{Subprotocols: []string{"chat.v3", "chat.v2", "chat.v1"}}.Subprotocol(r))
	// Output: chat.v2
}
