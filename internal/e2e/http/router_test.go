package http_test

import (
	"testing"

	"github.com/loopgen/loopgen/runtime/codec/http1"
)

// The generator's tests hold many more routers to ServeMux.
func TestRouting(t *testing.T) {
	const accept = "Accept: a, b"
	each(t, map[string][2]string{
		"wildcards":       {request("GET /users/7/files/a/b%2Fc?q", accept), "200 a/b/c"},
		"empty rest":      {request("GET /users/7/files/?q", accept), "200 "},
		"escaped literal": {request("GET /h%65llo"), "200 hello"},
		"before stages":   {request("GET /users/a%20b/files/", "Guard: answer"), "403 GET /users/{id}/files/{path...} a b"},
		"stages see 404s": {request("GET /none", "Guard: answer"), "403  "},
		"404":             {request("GET /hello/"), `404 {"error":"Not Found"}`},
		"404 of a clone":  {request("GET /none", "Guard: clone"), "404"},
		"405":             {request("PUT /json"), "405|Allow: DELETE, GET, HEAD, POST"},
		"final slash":     {request("GET /users/a%2Fb/files?q=é"), "307|Location: /users/a%2Fb/files/?q=%c3%a9"},
		"dots":            {request("GET /a/../hello/."), "307|Location: /hello"},
		"no other site":   {request("GET //other.example/"), "307|Location: /other.example/"},
		"no backslash":    {request(`GET /./\other.example`), "307|Location: /%5Cother.example"},
		"empty path":      {request("GET http://h"), "307|Location: /"},
		"OPTIONS *":       {request("OPTIONS *"), "200 "},
		"CONNECT":         {request("CONNECT h:443"), "404"},
	}, func(w world, x [2]string) {
		c := w.web()
		c.Send(x[0])
		c.gets(x[1])
		c.goesOn()
		w.logged("")
	})
}

func TestDefaultTakesOnlyWhatWouldBe404(t *testing.T) {
	simulate(t, func(w world) {
		c := w.dressed()
		c.Send(request("PUT /a/b") + request("PUT /hook") + request("GET //a") + request("OPTIONS *"))
		c.gets(`200 {"name":"/a/b","count":0}`, `405 {"error":"Method Not Allowed"}`, "307", "200 ")
		w.Typed = func() error { return &http1.Error{Status: 404} }
		c.Send(request("GET /a"))
		c.gets(`404 {"error":"Not Found"}`)
	})
}

func TestTypedRoutes(t *testing.T) {
	const item, created = `{"name":"a","count":1}`, `201 {"name":"a","count":2}|Content-Type: application/json`
	each(t, map[string][2]string{
		"result":        {request("GET /json"), `200 {"name":"/json","count":0}|Content-Type: application/json`},
		"no result":     {request("DELETE /json"), "204 "},
		"body":          {post("/json", item, "Content-Type: application/json"), created},
		"chunked body":  {request("POST /json", chunked) + chunks(item[:5], item[5:]), created},
		"other JSON":    {post("/json", item, "Content-Type: Application/Merge-Patch+JSON ; charset=utf-8"), created},
		"a form":        {post("/json", item, "Content-Type: text/plain; application/json"), `415 {"error":"the body must be application/json"}`},
		"no body":       {post("/json", " "), `400 {"error":"the request needs a JSON body"}`},
		"null":          {post("/json", "null\n"), `400 {"error":"the request needs a JSON body"}`},
		"cut short":     {post("/json", "{"), `400 {"error":"invalid JSON: the text ends too soon (at offset 1)"}`},
		"two values":    {post("/json", item+item), "400"},
		"wrong type":    {post("/json", "[]"), `400 {"error":"the body cannot be a JSON array"}`},
		"wrong field":   {post("/json", `{"count":"1"}`), `400 {"error":"count cannot be a JSON string","fields":[{"name":"count","error":"must be an integer, not a string (at offset 9)"}]}`},
		"stage refuses": {request("GET /json", "Guard: refuse"), `401 {"error":"Unauthorized"}|WWW-Authenticate: Bearer`},
	}, func(w world, x [2]string) {
		c := w.web()
		c.Send(x[0])
		c.gets(x[1])
		c.goesOn()
		w.logged("")
	})
}
