package http1

import (
	"errors"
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

// disclose returns the answer that the first of errs to have one gives, or a status of
// 0, and whether that has all of its text.
func disclose(errs []error, module string) (answer Error, whole bool) {
	for _, err := range errs {
		known, ok := err.(statusError) //nolint:errorlint // errs are unwrapped already
		if !ok || !isOwn(err, module) || known.HTTPStatus() < 300 || known.HTTPStatus() > 599 {
			continue
		}
		answer = Error{Status: known.HTTPStatus(), Message: known.Error()}
		if e, ok := errors.AsType[*Error](err); ok {
			answer.Header = e.Header
		}
		quoted := quotedBy(err, module)
		if quoted == nil {
			return answer, true
		}
		if other, ok := quoted.(statusError); !ok || other.HTTPStatus() != answer.Status { //nolint:errorlint // as above
			answer.Message = ""
			return answer, false
		}
	}
	return Error{}, false
}

// quotedBy returns an error of another module that err holds and has the text of. What
// errors.New and fmt.Errorf make is only text, and counts as that of its holder.
func quotedBy(err error, module string) error {
	text := err.Error()
	for _, inner := range causes(err, held) {
		if pkg := packageOf(inner); pkg == "errors" || pkg == "fmt" || isNil(inner) || isOwn(inner, module) {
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

// isOwn reports whether err is an Error, or its type is of package main or the module.
func isOwn(err error, module string) bool {
	pkg := strings.TrimSuffix(packageOf(err), "_test")
	if _, ok := err.(*Error); ok || pkg == "main" { //nolint:errorlint // this very one
		return true
	}
	nested := func(d *debug.Module) bool { return len(d.Path) > len(module) && within(pkg, d.Path) }
	return module != "" && within(pkg, module) && !slices.ContainsFunc(dependencies(), nested)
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
