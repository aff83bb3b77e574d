package looptest

import (
	"reflect"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/runtime/loop"
)

// refuseGroups comes before New, which would wait for loops outside the bubble.
func refuseGroups(t testing.TB, config reflect.Value) {
	t.Helper()
	if config.Kind() != reflect.Struct {
		return
	}
	for i := range config.NumField() {
		f := config.Type().Field(i)
		if f.Type == reflect.TypeFor[*loop.Group]() && strings.HasSuffix(f.Name, "Group") && !config.Field(i).IsNil() {
			t.Fatalf("looptest: leave Config.%s nil: a given group has neither the fake clock nor this network", f.Name)
		}
	}
}
