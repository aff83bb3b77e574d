package spec

import (
	"fmt"
	"slices"
	"testing"
)

func TestListKeys(t *testing.T) {
	s, err := Parse("loopgen.yaml", []byte(`version: 1
name: s
listeners:
  - address: 9000
    handlers:
      - type: Store
        routes:
          <<: {[get, set]: Merged}
          [get, null, "default", "a, b"]: Get
          [default]: Rest
`))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, r := range s.Listeners[0].Handlers[0].Routes {
		got = append(got, fmt.Sprintf("%d:%d %s %s %t", r.Key.Pos.Line, r.Key.Pos.Column, r.Key.Text, r.Method.Value, r.Default))
	}
	want := []string{
		"8:22 set Merged false", "9:12 get Get false", "9:17 null Get false", "9:23 default Get false", "9:34 a, b Get false", "10:12 default Rest true",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
