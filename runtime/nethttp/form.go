package nethttp

// A route must not act on a value that its middleware had no way to see. This file has the
// places where net/http reads less of a request than a route would.

import (
	"cmp"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/runtime/codec/http1"
)

// Past these, net/http reads none at all.
const (
	maxParameters = 10000
	maxCookies    = 3000
)

var (
	errManyParameters = &http1.Error{Status: http.StatusRequestURITooLong, Message: "the query has over 10,000 parameters"}
	errManyCookies    = &http1.Error{Status: http.StatusRequestHeaderFieldsTooLarge, Message: "the request has over 3,000 cookies"}
)

// checkCounts refuses a request in which middleware has found no parameters, or no cookies, for having too many.
func checkCounts(r *http.Request) error {
	if strings.Count(r.URL.RawQuery, "&") >= maxParameters {
		return errManyParameters
	}
	cookies := 0
	for _, line := range r.Header["Cookie"] {
		cookies += strings.Count(line, ";") + 1
	}
	if cookies > maxCookies {
		return errManyCookies
	}
	return nil
}

// parsedForm returns what writes again a form that middleware has parsed, as to find a CSRF
// token. It returns nil if there is none, or if the body is no longer of that type.
func parsedForm(r *http.Request) func(io.Writer) error {
	if r.PostForm == nil && r.MultipartForm == nil {
		return nil
	}
	switch kind, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); { // as net/http does, go by what is readable
	case r.MultipartForm != nil && parameters["boundary"] != "":
		return func(w io.Writer) error { return restoreMultipart(w, r.MultipartForm, parameters["boundary"]) }
	case kind == "application/x-www-form-urlencoded":
		return func(w io.Writer) error {
			_, err := io.WriteString(w, r.PostForm.Encode())
			return err
		}
	}
	return nil
}

func restoreMultipart(w io.Writer, parsed *multipart.Form, boundary string) error {
	form := multipart.NewWriter(w)
	err := form.SetBoundary(boundary)
	for _, name := range slices.Sorted(maps.Keys(parsed.Value)) {
		for _, value := range parsed.Value[name] {
			err = cmp.Or(err, form.WriteField(name, value))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(parsed.File)) {
		for _, file := range parsed.File[name] {
			err = cmp.Or(err, restoreFile(form, file))
		}
	}
	return cmp.Or(err, form.Close())
}

func restoreFile(form *multipart.Writer, header *multipart.FileHeader) error {
	part, err := form.CreatePart(header.Header)
	if err != nil {
		return err
	}
	file, err := header.Open()
	if err != nil {
		return err
	}
	_, err = io.Copy(part, file)
	return cmp.Or(err, file.Close())
}
