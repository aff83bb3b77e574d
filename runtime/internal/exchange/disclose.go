package exchange

import (
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
)

// This file decides which errors speak to the client. A library's error may happen
// to have an HTTPStatus method: its status is then some other server's, and its text
// may hold a URL and a key.

// maxCauses bounds the errors that are looked at within one, which may hold itself.
const maxCauses = 100

type statusError interface {
	error
	HTTPStatus() int
}

// An owner tells the server's own errors from those of its libraries.
type owner struct {
	module  string
	builtIn reflect.Type // *http1.Error
}

// disclose returns the first of errs that may give the status, or nil, and whether
// its text may be told too.
func (o owner) disclose(errs []error) (speaker statusError, withText bool) {
	for _, err := range errs {
		known, ok := err.(statusError) //nolint:errorlint // errs are unwrapped already
		if !ok || !o.owns(err) || known.HTTPStatus() < 300 || known.HTTPStatus() > 599 {
			continue
		}
		quoted := o.quotedBy(err)
		if quoted == nil {
			return known, true
		}
		if other, ok := quoted.(statusError); !ok || other.HTTPStatus() != known.HTTPStatus() { //nolint:errorlint // as above
			return known, false
		}
	}
	return nil, false
}

// quotedBy returns an error of another module that err holds and has the text of. What
// errors.New and fmt.Errorf make is only text, and counts as that of its holder.
func (o owner) quotedBy(err error) error {
	text := err.Error()
	for _, inner := range causes(err, held) {
		if pkg := packageOf(inner); pkg == "errors" || pkg == "fmt" || isNil(inner) || o.owns(inner) {
			continue
		}
		if theirs := inner.Error(); theirs != "" && strings.Contains(text, theirs) {
			return inner
		}
	}
	return nil
}

// causes returns err and all that is below it, in the order of errors.As. It calls no
// method of a nil pointer.
func causes(err error, below func(error) []error) (all []error) {
	var visit func(error)
	visit = func(err error) {
		if err == nil || len(all) == maxCauses {
			return
		}
		all = append(all, err)
		if !isNil(err) {
			for _, inner := range below(err) {
				visit(inner)
			}
		}
	}
	visit(err)
	return all
}

func unwrap(err error) []error {
	switch e := err.(type) { //nolint:errorlint // one step of the walk
	case interface{ Unwrap() error }:
		return []error{e.Unwrap()}
	case interface{ Unwrap() []error }:
		return e.Unwrap()
	}
	return nil
}

// held is unwrap, and the errors in the fields of err: one that is embedded lends its
// text with no Unwrap to show it.
func held(err error) []error {
	inner, v := slices.Clip(unwrap(err)), reflect.Indirect(reflect.ValueOf(err))
	if v.Kind() != reflect.Struct {
		return inner
	}
	if !v.CanAddr() {
		addressable := reflect.New(v.Type()).Elem()
		addressable.Set(v)
		v = addressable
	}
	for i := range v.NumField() {
		field := v.Field(i)
		pointer := reflect.NewAt(field.Type(), field.Addr().UnsafePointer()) // which reaches an unexported one
		if e, ok := reflect.TypeAssert[error](pointer); ok {
			inner = append(inner, e)
		} else if field.Type().Implements(reflect.TypeFor[error]()) {
			e, _ := reflect.TypeAssert[error](pointer.Elem())
			inner = append(inner, e)
		}
	}
	return inner
}

func isNil(err error) bool {
	v := reflect.ValueOf(err)
	return v.Kind() == reflect.Pointer && v.IsNil()
}

func packageOf(err error) string {
	t := reflect.TypeOf(err)
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.PkgPath()
}

// owns reports whether err is an http1.Error, or its type is of package main or the module.
func (o owner) owns(err error) bool {
	pkg := strings.TrimSuffix(packageOf(err), "_test")
	if reflect.TypeOf(err) == o.builtIn || pkg == "main" {
		return true
	}
	nested := func(d *debug.Module) bool { return len(d.Path) > len(o.module) && within(pkg, d.Path) }
	return o.module != "" && within(pkg, o.module) && !slices.ContainsFunc(dependencies(), nested)
}

func within(pkg, module string) bool {
	rest, ok := strings.CutPrefix(pkg, module)
	return ok && (rest == "" || rest[0] == '/')
}

// dependencies is asked at run time, since go get can add one with no go generate.
var dependencies = sync.OnceValue(func() []*debug.Module {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Deps
	}
	return nil
})
