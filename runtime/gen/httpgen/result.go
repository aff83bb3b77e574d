package httpgen

import (
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
)

// Result returns what encode makes of a typed route's result, within max_buffered.
func Result[T any](r http1.Request, encode func(T, error) (http1.Response, error), v T, err error) (response http1.Response, _ error) {
	if err != nil {
		return response, err
	}
	refused := exchange.Request(r).Encode(func() int {
		response, err = encode(v, nil)
		return cap(response.Body)
	})
	if refused != nil {
		return http1.Response{}, refused
	}
	return response, err
}
