//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/loopgen/loopgen/bench/duel"
)

// A field is a suite's contestants, ready to run.
type field struct {
	programs []duel.Program
	leftOut  []string // each a name and the reason
	upstream *duel.Program
}

// A builder builds each contestant once, into dir.
type builder struct {
	dir   string
	built map[*contestant]duel.Program
}

func newBuilder(dir string) *builder {
	return &builder{dir: dir, built: map[*contestant]duel.Program{}}
}

func (b *builder) field(ctx context.Context, contestants []*contestant) (field, error) {
	var f field
	for _, c := range contestants {
		if need := c.missing(); need != "" {
			f.leftOut = append(f.leftOut, fmt.Sprintf("%s, because %s is not installed", c.name, need))
			continue
		}
		p, err := b.program(ctx, c)
		if err != nil {
			return f, err
		}
		f.programs = append(f.programs, p)
	}
	return f, nil
}

// fieldBefore is field for proxies, which need their upstream. It takes nil for none.
func (b *builder) fieldBefore(ctx context.Context, upstream *contestant, contestants []*contestant) (field, error) {
	if upstream == nil {
		return b.field(ctx, contestants)
	}
	behind, err := b.field(ctx, []*contestant{upstream})
	if err != nil || len(behind.programs) == 0 {
		return behind, err
	}
	f, err := b.field(ctx, contestants)
	f.upstream = &behind.programs[0]
	return f, err
}

// missing returns the first of c's needs that this machine lacks, if any.
func (c *contestant) missing() string {
	for _, need := range c.needs {
		var err error
		if filepath.IsAbs(need) {
			_, err = os.Stat(need)
		} else {
			_, err = exec.LookPath(need)
		}
		if err != nil {
			return need
		}
	}
	return ""
}

func (b *builder) program(ctx context.Context, c *contestant) (duel.Program, error) {
	if p, ok := b.built[c]; ok {
		return p, nil
	}
	out, err := filepath.Abs(filepath.Join(b.dir, c.name+"-"+strconv.Itoa(len(b.built))))
	if err != nil {
		return duel.Program{}, err
	}
	if args := filled(c.build, outMark, out); len(args) > 0 {
		if log, err := exec.CommandContext(ctx, args[0], args[1:]...).CombinedOutput(); err != nil {
			return duel.Program{}, fmt.Errorf("building %s: %w\n%s", c.name, err, log)
		}
	}
	b.built[c] = duel.Program{Name: c.name, Args: filled(c.run, outMark, out), WarmUp: c.warmUp}
	return b.built[c], nil
}

// filled returns args with value in the place of mark.
func filled(args []string, mark, value string) []string {
	result := make([]string, len(args))
	for i, arg := range args {
		result[i] = strings.ReplaceAll(arg, mark, value)
	}
	return result
}
