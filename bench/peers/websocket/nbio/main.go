//go:build linux

// Command nbio is the WebSocket echo on nbio.
package main

import (
	"context"
	"flag"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/lesismal/nbio/nbhttp"
	"github.com/lesismal/nbio/nbhttp/websocket"
)

func main() {
	addr := flag.String("listen", "127.0.0.1:7400", "address to listen on")
	flag.Parse()

	upgrader := websocket.NewUpgrader()
	upgrader.KeepaliveTime = 0 // or each message would move a deadline
	upgrader.MessageLengthLimit = 16 << 20
	upgrader.OnMessage(func(c *websocket.Conn, kind websocket.MessageType, data []byte) {
		if err := c.WriteMessage(kind, data); err != nil {
			c.CloseWithError(err)
		}
	})
	mux := http.NewServeMux()
	mux.HandleFunc("GET /ws", func(w http.ResponseWriter, r *http.Request) {
		_, _ = upgrader.Upgrade(w, r, nil) // which answers its own errors
	})

	upgrader.Engine = nbhttp.NewEngine(nbhttp.Config{
		Network:                 "tcp",
		Addrs:                   []string{*addr},
		Handler:                 mux,
		IOMod:                   nbhttp.IOModNonBlocking,
		NPoller:                 1,
		MaxLoad:                 1 << 20,
		KeepaliveTime:           24 * time.Hour,
		SupportServerOnly:       true,
		ReleaseWebsocketPayload: true,                   // to its pool
		ServerExecutor:          func(f func()) { f() }, // on the poller, since nothing blocks
		Listen: func(network, addr string) (net.Listener, error) {
			config := net.ListenConfig{KeepAlive: -1}
			config.SetMultipathTCP(false)
			return config.Listen(context.Background(), network, addr)
		},
	})
	if err := upgrader.Engine.Start(); err != nil {
		log.Fatal(err)
	}
	upgrader.Engine.Wait()
}
