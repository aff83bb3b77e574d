package generate_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/loopgen/loopgen/internal/testkit"
)

func pick(r *rand.Rand, from ...string) string { return from[r.IntN(len(from))] }

func randomPattern(r *rand.Rand, hosts bool) string {
	pattern := pick(r, "", "", "GET ", "GET ", "HEAD ", "POST ", "POST\t ", "BREW ")
	if hosts {
		pattern += pick(r, "", "", "a.example", "b.example", "::1")
	}
	depth := r.IntN(4)
	for i := range depth {
		pattern += "/" + pick(r, "a", "a", "b", "%62", "c%2Fd", "é", ".a", fmt.Sprintf("{w%d}", i), fmt.Sprintf("{w%d}", i))
	}
	if depth > 0 && r.IntN(2) == 0 {
		return pattern
	}
	return pattern + pick(r, "/", "/{$}", "/{rest...}")
}

// accepts adds the pattern to mux, unless it conflicts.
func accepts(mux *http.ServeMux, pattern string) (ok bool) {
	defer func() { ok = recover() == nil }()
	mux.Handle(pattern, http.NotFoundHandler())
	return
}

// manyRoutes returns n patterns as a large API has them.
func manyRoutes(n int) (patterns []string) {
	for i := range n {
		form := []string{"GET /r%d", "POST /r%d", "GET /r%d/{w1}", "PUT /r%d/{w1}/a/{w3}", "/r%d/a/b/{rest...}"}[i%5]
		patterns = append(patterns, fmt.Sprintf(form, i/5))
	}
	return patterns
}

// muxModule writes a module with a listener for each set of patterns. Its test is
// the one in testdata/mux.
func muxModule(t *testing.T, sets ...[]string) string {
	spec := []byte("version: 1\nname: app\nlisteners:\n")
	table := []byte("package app\n\nfunc sets(s *Server) []set {\nreturn []set{\n")
	for i, patterns := range sets {
		spec = fmt.Appendf(spec, "- name: l%d\n  address: 127.0.0.1:%d\n  handlers:\n  - codec: http1\n  - type: H\n    routes:\n", i, 1000+i)
		for j, p := range patterns {
			spec = fmt.Appendf(spec, "      %q: %s\n", p, routeMethod(j))
		}
		method := fmt.Sprintf("L%dAddr", i)
		if len(sets) == 1 {
			method = "Addr"
		}
		table = fmt.Appendf(table, "{s.%s(), %#v},\n", method, patterns)
	}
	return testkit.Module(t,
		txtar.File{Name: "loopgen.yaml", Data: spec},
		txtar.File{Name: "sets_test.go", Data: append(table, "}}\n"...)},
		txtar.File{Name: "app.go", Data: testkit.ReadFile(t, "testdata/mux/app.go")},
		txtar.File{Name: "app_test.go", Data: testkit.ReadFile(t, "testdata/mux/app_test.go")})
}

func routeMethod(i int) string { return [...]string{"Zero", "One", "Two"}[i%3] }

func TestRouterAgainstServeMux(t *testing.T) { compareRouters(t, randomSets(0, 12)) }

func TestRouterAgainstServeMux_Slow(t *testing.T) {
	compareRouters(t, append(randomSets(12, 60), manyRoutes(1000)))
}

// randomSets returns a set of patterns for each seed, from first to before end.
func randomSets(first, end uint64) (sets [][]string) {
	for seed := first; seed < end; seed++ {
		r, mux, set := rand.New(rand.NewPCG(seed, 0)), http.NewServeMux(), []string(nil)
		for range 1 + r.IntN(30) {
			if p := randomPattern(r, seed%3 == 0); accepts(mux, p) {
				set = append(set, p)
			}
		}
		sets = append(sets, set)
	}
	return sets
}

func compareRouters(t *testing.T, sets [][]string) {
	t.Parallel()
	dir := muxModule(t, sets...)
	mustGenerate(t, dir)
	testkit.Go(t, dir, "test", "-count=1", "-vet=off", ".")
}

// Allocations stand in for time, so this runs alone.
func TestGenerationIsLinearInRoutes_Slow(t *testing.T) {
	cost := func(routes int) (allocations uint64, size int) {
		dir := muxModule(t, manyRoutes(routes))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		size = strings.Count(mustGenerate(t, dir), "\n")
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc, size
	}
	few, short := cost(250)
	many, long := cost(1000)
	if many > 5*few || long > 4*short {
		t.Errorf("250 routes allocate %d bytes for %d lines, and 1000 allocate %d for %d", few, short, many, long)
	}
}
