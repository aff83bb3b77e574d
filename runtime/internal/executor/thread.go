package executor

import (
	"strings"

	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// OSThread is loop.OSThread.
type OSThread struct {
	Lock     bool
	Priority int
	CPUs     []int
}

// tryThread tries the thread's settings on a spare one, because a loop that
// starts on first use has nobody to report a refusal to.
func (l *Loop) tryThread() error {
	if !l.Group.config.OSThread.Lock {
		return nil
	}
	result := make(chan error)
	sys.RunOnThread(func() { result <- l.configureThread() })
	return <-result
}

func (l *Loop) configureThread() error {
	config, cpu := &l.Group.config, -1
	if cpus := config.OSThread.CPUs; len(cpus) > 0 {
		cpu = cpus[l.Index%len(cpus)]
	}
	// A long name loses the end of the group's part, not the numbers.
	numbers := l.Name[len(config.Name):]
	group := config.Name[:min(len(config.Name), max(sys.MaxThreadName-len(numbers), 0))]
	return sys.ConfigureThread(strings.ToValidUTF8(group, "")+numbers, config.OSThread.Priority, cpu)
}
