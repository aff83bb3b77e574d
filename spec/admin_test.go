package spec

import (
	"testing"
	"time"
)

func TestAdmin(t *testing.T) {
	at := func(address string) *Admin { return &Admin{Address: text(address), StallThreshold: time.Second} }
	for value, want := range map[string]*Admin{
		"": at(""), "{}": at(""), "true": at(""), "off": nil,
		"{stall_threshold: 0}":        {},
		"{address: 9100}":             at("tcp://127.0.0.1:9100"),
		`{address: ":9100"}`:          at("tcp://127.0.0.1:9100"),
		`{address: "tcp6://:9100"}`:   at("tcp6://[::1]:9100"),
		`{address: "0.0.0.0:9100"}`:   at("tcp://0.0.0.0:9100"),
		`{address: "localhost:9100"}`: at("tcp://localhost:9100"),
	} {
		t.Run(value, func(t *testing.T) {
			checkSame(t, parse(t, withListener("address: 1")+"\nadmin: "+value+"\n").Admin, want)
		})
	}
}
