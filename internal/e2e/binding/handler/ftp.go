package handler

import (
	"fmt"
	"net"
	"strings"
	"sync"

	"github.com/loopgen/loopgen/runtime/loop"
)

// Transfers has the data ports that wait for their client.
type Transfers struct {
	mu     sync.Mutex
	byAddr map[string]transfer
}

type transfer struct {
	port    loop.Binding
	file    string
	control loop.Ref[[]byte]
}

// NewTransfers returns an empty table.
func NewTransfers() *Transfers { return &Transfers{byAddr: map[string]transfer{}} }

// Control answers "PASV file" with a port from which to read that file.
type Control struct {
	data      loop.Binder
	transfers *Transfers
}

// NewControl takes the Binder of the listener data.
func NewControl(data loop.Binder, transfers *Transfers) *Control { return &Control{data, transfers} }

// OnMessage binds with a lock held that other loops want.
func (h *Control) OnMessage(c loop.Conn[[]byte], line []byte) error {
	h.transfers.mu.Lock()
	defer h.transfers.mu.Unlock()
	port, err := h.data.Bind("127.0.0.1:0")
	if err != nil {
		return c.Write([]byte("425 no data port"))
	}
	h.transfers.byAddr[port.Addr().String()] = transfer{port, strings.TrimPrefix(string(line), "PASV "), c.Ref()}
	n := port.Addr().(*net.TCPAddr).Port
	return c.Write(fmt.Appendf(nil, "227 (127,0,0,1,%d,%d)", n>>8, n&255))
}

// Data sends the file of the port that its client came to.
type Data struct{ transfers *Transfers }

// NewData returns a Data.
func NewData(transfers *Transfers) *Data { return &Data{transfers} }

// OnOpen closes the port, from within the accept of its first client.
func (h *Data) OnOpen(c loop.Conn[[]byte]) error {
	h.transfers.mu.Lock()
	defer h.transfers.mu.Unlock()
	t, ok := h.transfers.byAddr[c.LocalAddr().String()]
	defer c.Close(nil)
	if !ok {
		return nil
	}
	delete(h.transfers.byAddr, c.LocalAddr().String())
	t.port.Close()
	if err := c.Write([]byte("contents of " + t.file)); err != nil {
		return err
	}
	return t.control.Send([]byte("226 done"))
}

// OnMessage ignores input.
func (*Data) OnMessage(loop.Conn[[]byte], []byte) error { return nil }
