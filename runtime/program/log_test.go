package program

import (
	"bytes"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"
)

func TestASlowLogTakesLittleOfItsCallersTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, written := &logQueue{lines: make(chan line, 100)}, 0
		go q.run()
		begin := time.Now()
		for range 100 {
			q.add(1, func() { time.Sleep(6 * time.Millisecond); written++ })
		}
		if waited := time.Since(begin); waited > 3*lineWait {
			t.Errorf("the callers waited %v", waited)
		}
		q.flush()
		close(q.lines)
		if written != 100 {
			t.Errorf("%d lines were written", written)
		}
	})
}

func TestAKeptValueIsLoggedAsItWas(t *testing.T) {
	type order struct{ Items []string }
	borrowed, o := []byte("mine"), &order{[]string{"a"}}
	value := slog.GroupValue(slog.Any("bytes", borrowed), slog.Any("order", o), slog.Any("error", errors.New("no")), slog.Int("n", 1))
	render := func(v slog.Value) string {
		var out bytes.Buffer
		record := slog.Record{}
		record.AddAttrs(slog.Attr{Key: "v", Value: v})
		for _, h := range []slog.Handler{slog.NewTextHandler(&out, nil), slog.NewJSONHandler(&out, nil)} {
			if err := h.Handle(t.Context(), record); err != nil {
				t.Fatal(err)
			}
		}
		return out.String()
	}
	want, kept := render(value), keep(value, new(int))
	copy(borrowed, "gone")
	o.Items[0] = "b"
	if got := render(kept); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
