package project

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// alone is the environment of a command that is about one module.
var alone = []string{"GOWORK=off"}

// goCommand runs the go command in dir with more environment, and returns its output.
func goCommand(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = append(cmd.Environ(), env...)
	// Interrupted, go run waits for the generator. Killed, it would leave that
	// running, to write its file after the rest was taken back.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 5 * time.Second
	out, err := cmd.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return "", fmt.Errorf("loopgen needs Go %s or later: %w", goVersion, err)
	}
	if err != nil {
		said := strings.TrimRight("\n"+stderr.String(), "\n")
		return "", fmt.Errorf("go %s: %w%s", args[0], err, strings.ReplaceAll(said, "\n", "\n    "))
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}
