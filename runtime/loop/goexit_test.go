package loop_test

import (
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

func leaveTheLoop() { runtime.Goexit() }

func TestGoexitOnALoopEndsTheProgram(t *testing.T) {
	const child = "LOOP_TEST_GOEXIT"
	if os.Getenv(child) != "" {
		testkit.Must(t, newLoop(t, loop.GroupConfig{}).Execute(leaveTheLoop))
		time.Sleep(testkit.Patience)
		return
	}
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), child+"=1")
	p := testkit.RunCommand(t, cmd)
	if code := p.ExitCode(); code != 2 {
		t.Errorf("the exit code is %d, want a panic's", code)
	}
	p.Log.Await(t, "panic: loop: runtime.Goexit was called on loop ")
	p.Log.Await(t, "leaveTheLoop")
}
