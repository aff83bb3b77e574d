package routes

import "github.com/loopgen/loopgen/runtime/codec/http1"

func init() { use(http1.Request{}.Pattern() == "GET /only/in/a/test") }
