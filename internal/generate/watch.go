package generate

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/loopgen/loopgen/internal/plan"
)

// Watch polls, because notifications are lost with a file that an editor renames
// over, cannot be had of a directory that is yet to be made, and do not cross
// into every container.
const pollInterval = 150 * time.Millisecond

// Watch calls run at once, and again whenever the spec or the Go files that it
// depends on have changed and come to rest, until ctx ends. Run returns what it
// wrote, if anything, which is no change.
func Watch(ctx context.Context, specPath string, tags []string, run func() *File) {
	w := watched{spec: specPath, tags: tags}
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		// The stamps are taken before run, so that an edit during it is seen.
		w.survey()
		handled := w.stamps()
		for _, o := range run().Outputs() {
			handled[o.Path] = stampOf(o.Path)
			if !o.onDisk() { // that stamp is of someone else's change
				delete(handled, o.Path)
			}
		}

		for last := handled; ; {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			now := w.stamps()
			if maps.Equal(now, last) && !maps.Equal(now, handled) {
				break
			}
			last = now
		}
	}
}

type watched struct {
	spec                string
	tags, dirs, outputs []string
}

// survey finds what to watch. The errors are left for run to report: a spec that
// cannot be read keeps the directories that it had.
func (w *watched) survey() {
	if in, _ := open(w.spec, w.tags); in.spec != nil {
		w.outputs = []string{in.paths.Output}
		for _, p := range in.spec.Protocols {
			w.outputs = append(w.outputs, in.protocolPath(p))
			in.paths.Also = append(in.paths.Also, packagesOf(p)...)
		}
		w.dirs, _ = plan.Dirs(in.spec, in.paths)
	}
}

// A stamp tells one version of a file from another. That of no file is zero.
type stamp struct{ size, modified int64 }

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}
}

func (w *watched) stamps() map[string]stamp {
	stamps := map[string]stamp{w.spec: stampOf(w.spec)}
	for _, path := range w.outputs {
		stamps[path] = stampOf(path)
	}
	for _, dir := range w.dirs {
		entries, _ := os.ReadDir(dir) // it may be yet to be made
		for _, e := range entries {
			if path := filepath.Join(dir, e.Name()); isSource(e.Name()) {
				stamps[path] = stampOf(path)
			}
		}
	}
	return stamps
}

// isSource reports whether go build reads a file of that name.
func isSource(name string) bool {
	if strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") || strings.HasSuffix(name, "_test.go") {
		return false
	}
	return filepath.Ext(name) == ".go" || name == "go.mod" || name == "go.sum"
}
