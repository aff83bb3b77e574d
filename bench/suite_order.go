//go:build linux

package main

import "github.com/loopgen/loopgen/bench/duel"

// orderFields is an order of 470 bytes, but for its last brace.
const orderFields = `{"id":90210331,"customer":{"id":4412,"name":"Test Customer","email":"customer@example.com"},` +
	`"currency":"EUR","note":"Leave it at the \"side\" door","express":true,"weight_kg":3.25,` +
	`"items":[{"sku":"KB-104-DE","title":"Keyboard, German layout","quantity":1,"price_cents":8990},` +
	`{"sku":"CBL-USBC-2M","title":"USB-C cable, 2 m","quantity":3,"price_cents":1299},` +
	`{"sku":"MS-ERG-R","title":"Ergonomic mouse","quantity":2,"price_cents":4549}],` +
	`"tags":["office","priority","gift"]`

var postOrder = httpExchange(postJSON("/orders", orderFields+"}"), orderFields+`,"total_cents":21985}`)

// orderSuite measures the work of a microservice: a nested document in, and a larger one out.
// loopgen's route runs on the loop, and loopgen-ctx's takes a context.
var orderSuite = suite{
	name: "order",
	contestants: []*contestant{
		httpCeiling(postOrder, "application/json"),
		goServer("loopgen", "peers/order/loopgen"),
		goServer("loopgen-ctx", "peers/order/blocking"),
		goServer("fasthttp", "peers/order/fasthttp"),
		goServer("hertz", "peers/order/hertz"),
		goServer("nethttp", "peers/order/nethttp"),
	},
	trials: []trial{
		throughput{
			title:    "256 connections, POST /orders, 1 in flight",
			baseline: "fasthttp",
			unit:     "req",
			workload: duel.Pipelined{Exchange: postOrder, Conns: 256, Depth: 1},
		},
		throughput{
			title:    "256 connections, POST /orders, 16 in flight",
			baseline: "fasthttp",
			unit:     "req",
			workload: duel.Pipelined{Exchange: postOrder, Conns: 256, Depth: 16},
			stretch:  2,
		},
	},
}
