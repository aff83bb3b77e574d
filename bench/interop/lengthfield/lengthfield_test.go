//go:build interop

// Package lengthfield compares codec: length_field with Netty's
// LengthFieldBasedFrameDecoder and LengthFieldPrepender.
package lengthfield

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/runtime/codec"
)

const trials = 10000

// A trial is a question for testdata/Oracle.java, with loopgen's answer.
type trial struct {
	question, answer string
	// What Netty may answer instead, where LengthField's comment says that the two differ.
	otherwise string
}

func question(verb string, c codec.LengthField, pieces ...[]byte) string {
	q := fmt.Sprintln(verb, c.Order == codec.LittleEndian, c.Offset, c.Size, c.Adjust, *c.Strip, c.MaxFrame)
	q = strings.TrimSpace(q)
	for _, piece := range pieces {
		q += fmt.Sprintf(" x%x", piece)
	}
	return q
}

// compare runs a trial for each seed, which between them must reach every ending.
func compare(t *testing.T, endings []string, try func(*rand.Rand) trial) {
	var jars []string
	for _, name := range []string{"netty-common", "netty-buffer", "netty-resolver", "netty-transport", "netty-codec", "jctools-core"} {
		jars = append(jars, "/usr/share/java/"+name+".jar")
	}
	rig.Need(t, jars...)
	var all []trial
	var input strings.Builder
	for seed := range uint64(trials) {
		all = append(all, try(rand.New(rand.NewPCG(seed, 0))))
		input.WriteString(all[seed].question + "\n")
	}
	output := rig.Output(t, input.String(), "java", "-Xmx256m", "-cp", strings.Join(jars, ":"), "testdata/Oracle.java")
	answers := strings.Split(strings.TrimSuffix(output, "\n"), "\n")
	if len(answers) != trials {
		t.Fatalf("%d answers to %d questions:\n%.2000s", len(answers), trials, output)
	}
	counts := map[string]int{}
	for seed, netty := range answers {
		ending := netty[strings.LastIndex(netty, " ")+1:]
		switch trial := all[seed]; {
		case netty == trial.answer && ending[0] == 'x':
			counts["frame"]++
		case netty == trial.answer:
			counts[ending]++
		case netty == trial.otherwise:
			counts["known difference"]++
		default:
			t.Fatalf("seed %d: %s\n  Netty: %s\nloopgen: %s", seed, trial.question, netty, trial.answer)
		}
	}
	t.Log(counts)
	for _, ending := range endings {
		if counts[ending] < trials/100 {
			t.Errorf("only %d trials agreed on %q", counts[ending], ending)
		}
	}
}

func randomBytes(r *rand.Rand, n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(r.Uint32())
	}
	return b
}

func randomCodec(r *rand.Rand) codec.LengthField {
	c := codec.LengthField{Offset: r.IntN(3) * r.IntN(4), Size: []int{1, 2, 3, 4, 8}[r.IntN(5)], Order: codec.ByteOrder(r.IntN(2))}
	header := c.Offset + c.Size
	c.Adjust = []int{0, -header, r.IntN(41) - 20}[r.IntN(3)]
	c.Strip = new([]int{0, header, r.IntN(header + 10)}[r.IntN(3)])
	c.MaxFrame = header + r.IntN(600)
	return c
}

// randomFrame does not use the codec. Some lengths are at an edge, and some wrong.
func randomFrame(r *rand.Rand, c codec.LengthField) []byte {
	header := c.Offset + c.Size
	total := header + r.IntN(c.MaxFrame-header+1)
	switch r.IntN(16) {
	case 0:
		total = c.MaxFrame + r.IntN(2)
	case 1:
		total = max(header, *c.Strip) - r.IntN(2)
	}
	length := uint64(total - header - c.Adjust)
	if r.IntN(20) == 0 {
		length = []uint64{0, r.Uint64(), math.MaxUint64, 1<<(8*c.Size-1) - r.Uint64N(30), 1<<32 + length}[r.IntN(5)]
	}
	field := binary.BigEndian.AppendUint64(nil, length)[8-c.Size:]
	if c.Order == codec.LittleEndian {
		slices.Reverse(field)
	}
	return slices.Concat(randomBytes(r, c.Offset), field, randomBytes(r, max(total-header, 0)))
}

// decode gives the codec each piece in turn, and answers as the oracle does.
func decode(c codec.LengthField, pieces [][]byte) (answer, otherwise string) {
	var held []byte
	for i, piece := range pieces {
		for held = append(held, piece...); ; {
			msg, n, err := c.Decode(held, false)
			if err != nil {
				ours := "malformed"
				if errors.Is(err, codec.ErrTooLong) {
					ours = "too_long"
				}
				return answer + ours, answer + difference(c, slices.Concat(held, slices.Concat(pieces[i+1:]...)))
			}
			if n == 0 {
				break
			}
			answer, held = answer+fmt.Sprintf("x%x ", msg), held[n:]
		}
	}
	if len(held) > 0 {
		return answer + "partial", ""
	}
	return answer + "end", ""
}

// difference returns how Netty ends a stream whose rest loopgen refuses, in the
// two cases where that is another way.
func difference(c codec.LengthField, rest []byte) string {
	header := c.Offset + c.Size
	field := slices.Clone(rest[c.Offset:header])
	if c.Order == codec.LittleEndian {
		slices.Reverse(field)
	}
	length := new(big.Int).SetBytes(field)
	switch total := new(big.Int).Add(length, big.NewInt(int64(header+c.Adjust))); {
	case !length.IsInt64() || !total.IsInt64(): // negative, to a Java long
		return "malformed"
	case int64(len(rest)) < total.Int64() && total.Int64() < int64(*c.Strip): // Netty waits for the frame first
		return "partial"
	}
	return "no other way"
}

func TestDecode(t *testing.T) {
	compare(t, []string{"end", "partial", "too_long", "malformed"}, func(r *rand.Rand) (t trial) {
		c := randomCodec(r)
		var stream []byte
		for range 1 + r.IntN(5) {
			stream = append(stream, randomFrame(r, c)...)
		}
		if r.IntN(4) == 0 {
			stream = stream[:r.IntN(len(stream))]
		}
		var pieces [][]byte
		for most := 1 << r.IntN(11); len(stream) > 0; {
			n := 1 + r.IntN(min(most, len(stream)))
			pieces, stream = append(pieces, stream[:n]), stream[n:]
		}
		t.question = question("decode", c, pieces...)
		t.answer, t.otherwise = decode(c, pieces)
		return t
	})
}

// The prepender knows only a length that comes first, and adds its adjustment
// where the decoder's is taken away.
func TestEncode(t *testing.T) {
	compare(t, []string{"frame", "refused"}, func(r *rand.Rand) trial {
		c, msg := randomCodec(r), randomBytes(r, r.IntN(1<<r.IntN(10)))
		c.Offset, c.Strip = 0, new(c.Size)
		answer := "refused"
		if frame, err := c.Encode(nil, msg); err == nil {
			answer = fmt.Sprintf("x%x", frame)
		}
		c.Adjust = -c.Adjust
		return trial{question: question("encode", c, msg), answer: answer}
	})
}
