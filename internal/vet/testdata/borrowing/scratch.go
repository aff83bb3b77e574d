package borrowing

import "bytes"

type Command struct {
	Op   int
	Name []byte
	Args [][]byte
}

// Fields reuses its list of arguments.
type Fields struct{ args [][]byte }

func (f *Fields) Decode(in []byte, _ bool) (Command, int, error) {
	f.args = f.args[:0]
	for field := range bytes.FieldsSeq(in) {
		if len(field) > 0 {
			f.args = append(f.args, field)
		}
	}
	return Command{Name: f.args[0], Args: f.args[1:]}, len(in), nil
}

type Pending struct{ args [][]byte }

func (p *Pending) OnMessage(_ conn, c Command) error {
	p.args = c.Args // want c.Args holds borrowed bytes
	return nil
}

type splitter struct{ words [][]byte }

func (s *splitter) split(b []byte) { s.words = append(s.words[:0], bytes.Fields(b)...) }

// Words fills its scratch in a helper, and may itself be kept.
type Words struct {
	splitter splitter
	ticks    int
}

var all []*Words

func (w *Words) OnMessage(c conn, line []byte) (Command, error) {
	w.splitter.split(line)
	all = append(all, w)
	c.After(1, w.tick)
	c.After(1, func(c conn) error { return w.tick(c) })
	return Command{Name: []byte("words"), Args: w.splitter.words}, nil
}

func (w *Words) tick(conn) error { w.ticks++; return nil }

type Queued struct{}

func (Queued) OnMessage(_ conn, c Command) error {
	kept = c.Name
	kept = bytes.Clone(c.Args[0])
	kept = c.Args[0] // want c.Args[0] is borrowed
	return nil
}
