package httpjson

import "github.com/loopgen/loopgen/runtime/codec/http1"

// Refuse returns {"error": message}, which is how a typed route's errors are sent.
func Refuse(status int, message string) http1.Response { return RefuseWith(status, message) }

// RefuseWith is [Refuse] with "fields": [{"name": ..., "error": ...}] too, if there are any.
func RefuseWith(status int, message string, fields ...http1.FieldError) http1.Response {
	type field struct {
		Name    string `json:"name"`
		Message string `json:"error"`
	}
	body := struct {
		Error  string  `json:"error"`
		Fields []field `json:"fields,omitempty"`
	}{Error: message}
	for _, f := range fields {
		body.Fields = append(body.Fields, field(f))
	}
	r, _ := Reply(body, nil) // strings always marshal
	r.Status = status
	return r
}
