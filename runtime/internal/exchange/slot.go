package exchange

import "github.com/loopgen/loopgen/runtime/loop"

// State is what a codec holds for this package. R is http1.Response, which cannot
// be named from here.
type State[R any] struct {
	Exchange
	// Stages is where the codec's own responses go; zero unless a stage has an OnWrite.
	Stages loop.Conn[R]
}

// A Slot is embedded in a codec. It lets generated code reach the State, also
// through a user's type that embeds the codec, and adds nothing to the codec's API.
type Slot[R any] struct{ state State[R] }

// A Codec is a type that embeds a [Slot].
type Codec[R any] interface{ httpState() *State[R] }

func (s *Slot[R]) httpState() *State[R] { return &s.state }

// In returns the State in s, for the codec itself.
func In[R any](s *Slot[R]) *State[R] { return &s.state }

// Of returns the State of c.
func Of[R any](c Codec[R]) *State[R] { return c.httpState() }
