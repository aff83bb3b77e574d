package pipeline

// A stage is a handler of a pipeline that is put together at run time.
type stage interface {
	handle(c conn, msg any) (any, error)
}

// A chain is as cheap as such a pipeline gets: a loop over a slice, with no
// context for each stage, and one call and one assertion for each.
type chain struct {
	stages []stage
	frame  []byte // passed by pointer, which saves boxing the slice
}

// OnMessage runs the stages.
func (p *chain) OnMessage(c conn, frame []byte) (err error) {
	p.frame = frame
	var msg any = &p.frame
	for _, s := range p.stages {
		if msg, err = s.handle(c, msg); err != nil {
			break
		}
	}
	return err
}

// Values passes each message in an any. A new one is an allocation, as a new
// Object is in Netty; one that a stage leaves unchanged keeps its box.
type Values struct{ chain }

// NewValues runs for each connection.
func NewValues() Values {
	return Values{chain{stages: []stage{&parseValue{}, &checkValue{}, &scaleValue{}, &gradeValue{}, &sumValue{}}}}
}

type (
	parseValue struct{ Parse }
	checkValue struct{ Check }
	scaleValue struct{ Scale }
	gradeValue struct{ Grade }
	sumValue   struct{ Sum }
)

func (s *parseValue) handle(c conn, msg any) (any, error) { return s.OnMessage(c, *msg.(*[]byte)) }
func (s *scaleValue) handle(c conn, msg any) (any, error) { return s.OnMessage(c, msg.(Reading)) }
func (s *gradeValue) handle(c conn, msg any) (any, error) { return s.OnMessage(c, msg.(Sample)) }
func (s *sumValue) handle(c conn, msg any) (any, error)   { return nil, s.OnMessage(c, msg.(Score)) }

func (s *checkValue) handle(c conn, msg any) (any, error) {
	_, err := s.OnMessage(c, msg.(Reading))
	return msg, err
}

// Pointers is Values tuned by hand: each stage passes a pointer to a message
// that it reuses, so nothing is allocated, and only calls and assertions remain.
type Pointers struct{ chain }

// NewPointers runs for each connection.
func NewPointers() Pointers {
	return Pointers{chain{stages: []stage{&parsePointer{}, &checkPointer{}, &scalePointer{}, &gradePointer{}, &sumPointer{}}}}
}

type (
	parsePointer struct {
		Parse
		out Reading
	}
	checkPointer struct{ Check }
	scalePointer struct {
		Scale
		out Sample
	}
	gradePointer struct {
		Grade
		out Score
	}
	sumPointer struct{ Sum }
)

func (s *parsePointer) handle(c conn, msg any) (_ any, err error) {
	s.out, err = s.OnMessage(c, *msg.(*[]byte))
	return &s.out, err
}

func (s *checkPointer) handle(c conn, msg any) (any, error) {
	_, err := s.OnMessage(c, *msg.(*Reading))
	return msg, err
}

func (s *scalePointer) handle(c conn, msg any) (_ any, err error) {
	s.out, err = s.OnMessage(c, *msg.(*Reading))
	return &s.out, err
}

func (s *gradePointer) handle(c conn, msg any) (_ any, err error) {
	s.out, err = s.OnMessage(c, *msg.(*Sample))
	return &s.out, err
}

func (s *sumPointer) handle(c conn, msg any) (any, error) { return nil, s.OnMessage(c, *msg.(*Score)) }
