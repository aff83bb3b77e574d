package http1

import (
	"bytes"
	"errors"
	"iter"

	"github.com/loopgen/loopgen/runtime/internal/formdata"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// maxFormValues is the most that a urlencoded form may have.
const maxFormValues = 10000

// A Form is the body of a request, as an HTML form sends it. It is borrowed, as the
// request is. The query is no part of it.
type Form struct {
	encoded []byte          // if it is urlencoded
	parts   []formdata.Part // if it is multipart
}

// A FormFile is a file that was uploaded in a multipart [Form].
type FormFile struct {
	Name        []byte // as the client gave it, without directories
	ContentType []byte // as the client gave it
	Data        []byte
}

// Form reads a body that is application/x-www-form-urlencoded or multipart/form-data.
// An empty body is an empty form. The error is an [Error]:
//
//   - 415 for another Content-Type, or for a Content-Encoding
//   - 413 for over 10,000 urlencoded values, or over 1,000 parts
//   - 400 for a multipart body that is malformed, or has a part with over 16 KiB of
//     header or in base64 or quoted-printable
//
// In a stage, it returns [NeedBody] while the body is pending.
func (r Request) Form() (Form, error) {
	body, contentType := r.Body(), r.Header("Content-Type")
	mediaType, coding := formdata.MediaType(contentType), r.Header("Content-Encoding")
	isMultipart := httpmsg.EqualFold(mediaType, "multipart/form-data")
	switch {
	case len(body) == 0 && !r.BodyPending():
		return Form{}, nil
	case !isMultipart && !httpmsg.EqualFold(mediaType, "application/x-www-form-urlencoded"):
		return Form{}, &Error{Status: 415, Message: "the body must be application/x-www-form-urlencoded or multipart/form-data"}
	case len(coding) > 0 && !httpmsg.EqualFold(coding, "identity"):
		return Form{}, &Error{Status: 415, Message: "a form cannot have a Content-Encoding"}
	case r.BodyPending():
		return Form{}, NeedBody
	case isMultipart:
		return multipartForm(contentType, body)
	case bytes.Count(body, []byte("&")) >= maxFormValues:
		return Form{}, &Error{Status: 413, Message: "the form has more than 10000 values"}
	}
	return Form{encoded: body}, nil
}

func multipartForm(contentType, body []byte) (Form, error) {
	parts, err := formdata.Split(contentType, body)
	switch {
	case errors.Is(err, formdata.ErrTooManyParts):
		return Form{}, &Error{Status: 413, Message: err.Error()}
	case err != nil:
		return Form{}, &Error{Status: 400, Message: err.Error()}
	}
	return Form{parts: parts}, nil
}

// Value returns the first value of that name, decoded, or nil if there is none.
func (f Form) Value(name string) []byte {
	for value := range f.Values(name) {
		return value
	}
	return nil
}

// Values iterates over the values of that name. Files are not among them.
func (f Form) Values(name string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for value := range httpmsg.Pairs(f.encoded, name) {
			if !yield(httpmsg.Present(value)) {
				return
			}
		}
		for _, part := range f.parts {
			if part.FileName == nil && string(part.Name) == name && !yield(part.Data) {
				return
			}
		}
	}
}

// File returns the first file that was sent under that name.
func (f Form) File(name string) (file FormFile, ok bool) {
	for file := range f.Files(name) {
		return file, true
	}
	return FormFile{}, false
}

// Files iterates over the files that were sent under that name.
func (f Form) Files(name string) iter.Seq[FormFile] {
	return func(yield func(FormFile) bool) {
		for _, part := range f.parts {
			if part.FileName != nil && string(part.Name) == name && !yield(FormFile{part.FileName, part.ContentType, part.Data}) {
				return
			}
		}
	}
}
