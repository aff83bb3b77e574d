package connections

import "github.com/loopgen/loopgen/runtime/loop"

// A Witness passes messages on, and shows the test what it was built with.
type Witness struct {
	Session *Session
	Raw     loop.Switcher[Plain]
	Full    loop.Switcher[*Last]
}

func NewWitness(s *Session, raw loop.Switcher[Plain], full loop.Switcher[*Last], script *Script) (Witness, error) {
	w := Witness{s, raw, full}
	return w, call(script.Witness, w)
}

func (*Witness) OnMessage(_ Conn, msg []byte) ([]byte, error) { return msg, nil }
