package stages_test

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/stages/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/http1"
)

// depth is how many requests share a system call, so that those hide little of a stage.
const depth = 32

// A cost is that of a request to a listener with at most one stage.
type cost struct {
	name        string
	addr        func(*fixture.Server) net.Addr
	size        int // of the response's body
	allocations float64
}

var costs = []cost{
	{"none", (*fixture.Server).BareAddr, 13, 0},
	{"request_id", (*fixture.Server).IdentifiedAddr, 13, 1},
	{"cors", (*fixture.Server).SharedAddr, 13, 0},
	{"trace", (*fixture.Server).TracedAddr, 13, 14},
	{"compress", (*fixture.Server).CompressedAddr, 13, 0},
	{"none/4KiB", (*fixture.Server).BareAddr, 4 << 10, 0},
	{"compress/4KiB", (*fixture.Server).CompressedAddr, 4 << 10, 0},
}

// start returns a function that sends depth requests, as a browser's, and reads their responses.
func (k cost) start(t testing.TB) (batch func()) {
	response := text(prose(k.size))
	s := listen(t, fixture.Config{Hooks: &fixture.Hooks{Route: func(c fixture.Conn, _ http1.Request) error { return c.Write(response) }}})
	c := testkit.Dial(t, k.addr(s))
	one := request("GET /orders/7", "User-Agent: Mozilla/5.0", "Accept: */*", "Accept-Encoding: gzip, deflate, br, zstd", "Origin: "+app)
	c.Send(one)
	var first bytes.Buffer
	readResponse(t, bufio.NewReader(io.TeeReader(c, &first)), "GET").is(200).says(string(response.Body))
	input, output := []byte(strings.Repeat(one, depth)), make([]byte, depth*first.Len())
	return func() {
		_, err := c.Write(input)
		if err == nil {
			_, err = io.ReadFull(c.Conn, output)
		}
		if last := output[len(output)-first.Len():]; err != nil || string(last[:12]) != "HTTP/1.1 200" {
			t.Fatalf("%.100q, %v", last, err)
		}
	}
}

// BenchmarkStage gives the cost of one request, with its share of the client and the socket.
func BenchmarkStage(b *testing.B) {
	for _, k := range costs {
		b.Run(k.name, func(b *testing.B) {
			batch := k.start(b)
			b.ReportAllocs()
			b.ResetTimer()
			for sent := 0; sent < b.N; sent += depth {
				batch()
			}
		})
	}
}
