package spec

import (
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/loopgen/loopgen/internal/scalar"
)

func FuzzParse(f *testing.F) {
	f.Add(smallest)
	f.Add(readFile(f, "testdata/full.yaml"))
	for _, archive := range errorArchives(f) {
		for pair := range slices.Chunk(archive.Files, 2) {
			f.Add(string(pair[0].Data))
		}
	}
	f.Fuzz(func(t *testing.T, source string) {
		s, err := Parse("loopgen.yaml", []byte(source))
		if err == nil {
			checkUsable(t, s)
			return
		}
		message := err.Error()
		control := func(r rune) bool { return r != '\n' && unicode.IsControl(r) }
		if !strings.HasPrefix(message, "loopgen.yaml:") || !utf8.ValidString(message) || strings.ContainsFunc(message, control) {
			t.Errorf("the error has no position, or is not plain text: %q", message)
		}
	})
}

// checkUsable checks what the generator takes for granted.
func checkUsable(t *testing.T, s *Spec) {
	t.Helper()
	if s.Name.Value == "" || len(s.Groups) == 0 || len(s.Listeners)+len(s.Clients) == 0 {
		t.Errorf("incomplete spec: %+v", s)
	}
	groups := map[string]bool{}
	for _, g := range s.Groups {
		if groups[g.Name.Value] || (g.Threads.Fixed > 0) == (g.Threads.PerCPU > 0) || (g.Chooser == ChooserCustom) != (g.ChooserType != nil) {
			t.Errorf("bad group: %+v", g)
		}
		groups[g.Name.Value] = true
	}
	pipeline := func(name Text, o ConnOptions, handlers []Handler) {
		unclear := func(h Handler) bool { return (h.Codec.Value == "") == (h.Type == nil) }
		if name.Value == "" || !name.Pos.IsValid() || len(handlers) == 0 || slices.ContainsFunc(handlers, unclear) ||
			!slices.IsSorted([]int{1, o.LowWatermark, o.HighWatermark, o.MaxWriteBuffer}) {
			t.Errorf("bad pipeline %+v: %+v, %+v", name, o, handlers)
		}
	}
	for _, l := range s.Listeners {
		pipeline(l.Name, l.ChildOptions, l.Handlers)
		if !slices.Contains(scalar.Networks, l.Network) || !groups[l.Group] || l.Boss == l.Group || l.Boss != "" && !groups[l.Boss] {
			t.Errorf("bad listener: %+v", l)
		}
	}
	for _, c := range s.Clients {
		pipeline(c.Name, c.Options, c.Handlers)
	}
}

func FuzzValue(f *testing.F) {
	for _, seed := range []string{"1.5 MiB", "-0x1_f", "1e3", "1h30m0.5s", "2 days"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v := word(text)
		if n, err := v.Int(); err == nil {
			if x, err := v.Float(); err != nil || x != float64(n) {
				t.Errorf("Int gives %d, but Float %v, %v", n, x, err)
			}
		}
		got, err := v.Duration()
		if want, goErr := time.ParseDuration(text); goErr == nil && len(text) <= scalar.MaxNumeral {
			// Go rounds each term down on its own.
			if err != nil || (got-want).Abs() > time.Duration(len(text)) {
				t.Errorf("got %v, %v; Go reads %v", got, err, want)
			}
		}
	})
}
