package together

import (
	"context"
	"errors"
	"os"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/together/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
)

func TestADrainSendsEveryAnswerThatIsOwed(t *testing.T) {
	w := start(t, fixture.Config{}, map[string]string{"MAX_BUFFERED": "64MiB"})
	w.owe(10, 20_000, 300_000)
	front := w.stop(w.Front)
	store := w.stop(w.Store)
	w.release()
	w.judge(answered)
	testkit.Must(t, testkit.Receive(t, "the front to stop", front))
	testkit.Must(t, testkit.Receive(t, "the store to stop", store))
	w.lostNoOutput(w.Front)
	w.lostNoOutput(w.Store)
}

func TestARestartOfTheFrontLosesNothingThatItPassedOn(t *testing.T) {
	w := start(t, fixture.Config{}, nil)
	restart := func() {
		old := w.Front
		testkit.Must(t, w.NewFront())
		testkit.Must(t, old.Shutdown(t.Context()))
		w.lostNoOutput(old)
	}
	w.load(restart, restart)
	w.judge(func(err error, reached bool) bool {
		return answered(err, reached) || errors.Is(err, ErrCut) && !reached
	})
}

func TestARestartOfTheStoreFailsOnlyWhatItNeverHad(t *testing.T) {
	w := start(t, fixture.Config{}, nil)
	restart := func() {
		testkit.Must(t, w.Store.Shutdown(t.Context()))
		testkit.Must(t, w.NewStore())
	}
	w.load(restart, restart)
	w.judge(func(err error, reached bool) bool {
		return answered(err, reached) || errors.Is(err, ErrUpstream) && !reached
	})
}

func TestEachCallHearsThatTheStoreHasDied(t *testing.T) {
	dir, err := os.MkdirTemp("", "") //nolint:usetesting // t.TempDir is too long for a socket
	testkit.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	w := start(t, fixture.Config{StoreAddr: "unix://" + dir + "/store"}, nil)
	w.owe(10, 100_000)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_ = w.Store.Shutdown(ended) // which reports what it has cut off
	<-w.Store.Done()
	w.judge(func(err error, reached bool) bool { return errors.Is(err, ErrUpstream) && reached })

	w.release()
	w.send(t.Context(), func() {}, 10)
	w.judge(func(err error, reached bool) bool { return errors.Is(err, ErrUpstream) && !reached })

	testkit.Must(t, w.NewStore())
	w.load()
	w.judge(func(err error, reached bool) bool {
		return answered(err, reached) || errors.Is(err, ErrUpstream) && !reached
	})
}
