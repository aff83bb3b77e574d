package codec_test

import (
	"fmt"

	"github.com/loopgen/loopgen/runtime/codec"
)

func ExampleLine() {
	var c codec.Line
	in := []byte("one\r\ntwo\nthr")
	for {
		line, n, err := c.Decode(in, false)
		if n == 0 || err != nil {
			break
		}
		fmt.Printf("%s\n", line)
		in = in[n:]
	}
	// Output:
	// one
	// two
}

// With bytes before the length, a message is the whole frame. A reply leaves room
// for the length, and the codec fills it in.
func ExampleLengthField() {
	c := codec.LengthField{Offset: 2, Size: 2} // with: {offset: 2, size: 2}
	frame, _ := c.Encode(nil, []byte{0xca, 0xfe, 0, 0, 'h', 'i'})
	fmt.Printf("% x\n", frame)

	msg, _, _ := c.Decode(frame, false)
	fmt.Printf("%x %s\n", msg[:2], msg[4:])
	// Output:
	// ca fe 00 02 68 69
	// cafe hi
}
