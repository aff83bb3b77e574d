package typed

import (
	"encoding/json"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// Refuse is the Refuse field of a route or a router. The body is {"error": message},
// with "fields": [{"name": ..., "error": ...}] too if there are any.
func Refuse(status int, message string, fields ...httpmsg.FieldError) httpmsg.Response {
	type field struct {
		Name    string `json:"name"`
		Message string `json:"error"`
	}
	refusal := struct {
		Error  string  `json:"error"`
		Fields []field `json:"fields,omitempty"`
	}{Error: message}
	for _, f := range fields {
		refusal.Fields = append(refusal.Fields, field(f))
	}
	body, _ := json.Marshal(refusal) // strings always marshal
	return httpmsg.Response{Status: status, ContentType: jsonType, Body: body}
}
