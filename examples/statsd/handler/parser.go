// Package handler is the logic of the statsd server. Each loop counts for
// itself, with no locks, and a Reporter merges the counts.
package handler

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"unicode"

	"github.com/loopgen/loopgen/runtime/loop"
)

const maxName = 255

// A Metric is a line of the form name:value|type, perhaps with |@rate.
type Metric struct {
	Name   []byte // borrowed from the datagram
	Timer  bool   // type ms, rather than c
	Value  float64
	Weight float64 // how many events this sample stands for
}

// Parser turns lines into metrics.
type Parser struct{}

// OnMessage parses one line. An error is logged, and loses only that line.
func (Parser) OnMessage(_ loop.Conn[[]byte], line []byte) (Metric, error) {
	if len(line) == 0 {
		return Metric{}, loop.Drop
	}
	m, err := parse(line)
	if err != nil {
		return Metric{}, fmt.Errorf("metric %.80q: %w", line, err)
	}
	return m, nil
}

func parse(line []byte) (Metric, error) {
	name, rest, _ := bytes.Cut(line, []byte(":"))
	value, rest, _ := bytes.Cut(rest, []byte("|"))
	kind, rate, sampled := bytes.Cut(rest, []byte("|@"))

	m := Metric{Name: name, Timer: string(kind) == "ms", Weight: 1}
	if !m.Timer && string(kind) != "c" {
		return m, errors.New("want name:value|c or name:value|ms, and perhaps |@rate")
	}
	if len(name) == 0 || len(name) > maxName || bytes.ContainsFunc(name, breaksReport) {
		return m, fmt.Errorf("the name must be 1 to %d printable bytes, with no spaces", maxName)
	}
	var ok bool
	if m.Value, ok = number(value); !ok {
		return m, errors.New("the value is not a number")
	}
	if sampled {
		r, ok := number(rate)
		if !ok || r < 1e-9 || r > 1 {
			return m, errors.New("the rate must be from 1e-9 to 1")
		}
		m.Weight = 1 / r
	}
	return m, nil
}

func breaksReport(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }

func number(text []byte) (float64, bool) {
	n, err := strconv.ParseFloat(string(text), 64)
	return n, err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
}
