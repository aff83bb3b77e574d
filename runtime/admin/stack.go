package admin

import (
	"runtime/pprof"
	"strconv"
	"strings"

	"github.com/loopgen/loopgen/runtime/internal/executor"
)

const (
	loopLabel = `"loop":`
	// deepStack is near the depth at which a profile drops the outermost frames.
	deepStack = 100
)

var loopFrame = executor.LoopFunction() + "+"

// allStacks takes a goroutine profile. runtime.Stack would stop the healthy loops
// too, for as long as it took over every goroutine.
func allStacks() string {
	var text strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&text, 1) // a Builder never fails
	return text.String()
}

// stackOf finds a loop in the profile. The label alone will not do: goroutines
// that the loop starts inherit it, and a handler's pprof.Do replaces it. If no
// record has both the label and the frame, it returns all that might be the loop.
func stackOf(loop, profile string) string {
	var likely []string
	for record := range strings.SplitSeq(profile, "\n\n") {
		named, isLoop := strings.Contains(record, loopLabel+strconv.Quote(loop)), strings.Contains(record, loopFrame)
		switch {
		case named && isLoop:
			return frames(record)
		case named && strings.Count(record, "\n") > deepStack, isLoop && !strings.Contains(record, loopLabel):
			likely = append(likely, frames(record))
		}
	}
	return strings.Join(likely[:min(len(likely), 4)], "\n")
}

// frames lays a record out as a panic's stack is.
func frames(record string) string {
	var text strings.Builder
	for line := range strings.Lines(record) {
		// #, the address, the function with its offset, and the position
		if f := strings.FieldsFunc(line, func(r rune) bool { return r == '\t' || r == '\n' }); len(f) == 4 {
			function, _, _ := strings.Cut(f[2], "+0x")
			text.WriteString(function + "\n\t" + f[3] + "\n")
		}
	}
	return text.String()
}
