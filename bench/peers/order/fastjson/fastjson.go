// Package fastjson is sonic at its fastest, for the peers that use it: it escapes no HTML,
// validates no strings, and writes into the server's own buffer.
package fastjson

import (
	"github.com/bytedance/sonic"
	"github.com/bytedance/sonic/encoder"

	"github.com/loopgen/loopgen/bench/peers/order/orders"
)

// Compiled is false if sonic does not support this Go or this processor, and stands for encoding/json.
const Compiled = sonic.APIKind == sonic.UseSonicJSON

// Price writes the response to a request over dst. The order owns its strings, as in loopgen.
func Price(dst, request []byte) ([]byte, error) {
	var o orders.Order
	if err := sonic.ConfigFastest.Unmarshal(request, &o); err != nil {
		return nil, err
	}
	dst = dst[:0]
	err := encoder.EncodeInto(&dst, new(orders.Price(o)), 0)
	return dst, err
}
