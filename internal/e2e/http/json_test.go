package http_test

import (
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/http/fixture"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/codec/http1/httpjson"
)

func gzipped(text string) string {
	var b strings.Builder
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(text)) // to memory
	_ = w.Close()
	return b.String()
}

func TestJSONBodies(t *testing.T) {
	const item, created, coding = `{"name":"a","count":1}`, `201 {"name":"a","count":2}`, "Content-Encoding: "
	const unknown = `415 {"error":"the Content-Encoding must be gzip, or none"}|Accept-Encoding: gzip`
	packed, full := gzipped(item), item+strings.Repeat(" ", 16<<20-len(item))
	each(t, map[string][2]string{
		"BOM":            {post("/json", "\uFEFF"+item), created},
		"Latin-1":        {post("/json", "{\"name\":\"caf\xe9\"}"), `400 {"error":"invalid JSON: name: the text is not UTF-8: byte 0xe9 (at offset 12)","fields":[{"name":"name","error":"the text is not UTF-8: byte 0xe9 (at offset 12)"}]}`},
		"surrogate":      {post("/json", `{"name":"\ud83d"}`), `400 {"error":"invalid JSON: name: \\ud83d is half of a surrogate pair (at offset 9)","fields":[{"name":"name","error":"\\ud83d is half of a surrogate pair (at offset 9)"}]}`},
		"gzip":           {post("/json", packed, coding+"gzip"), created},
		"gzip and BOM":   {post("/json", gzipped("\uFEFF"+item), coding+"X-GZIP"), created},
		"gzip, chunked":  {request("POST /json", chunked, coding+"gzip") + chunks(packed[:5], packed[5:]), created},
		"identity":       {post("/json", item, coding+"identity"), created},
		"at the limit":   {post("/json", gzipped(full), coding+"gzip"), created},
		"over the limit": {post("/json", gzipped(full+" "), coding+"gzip"), `413 {"error":"the body inflates to more than the limit"}`},
		"not gzip":       {post("/json", item, coding+"gzip"), `400 {"error":"the body is not valid gzip: gzip: invalid header"}`},
		"gzip cut short": {post("/json", packed[:len(packed)-1], coding+"gzip"), `400 {"error":"the body is not valid gzip: unexpected EOF"}`},
		"unknown coding": {post("/json", item, coding+"br"), unknown},
		"two codings":    {post("/json", gzipped(packed), coding+"gzip", coding+"gzip"), unknown},
	}, func(w world, x [2]string) {
		c := w.web()
		c.Send(x[0])
		c.gets(x[1])
		c.goesOn()
		w.logged("")
	})
}

func TestAPointerBodyIsOptional(t *testing.T) {
	each(t, map[string]string{
		"no length":  request("POST /hook"),
		"empty":      post("/hook", ""),
		"blank":      post("/hook", "\r\n"),
		"null":       post("/hook", "null"),
		"empty form": post("/hook", "", "Content-Type: application/x-www-form-urlencoded"),
		"empty gzip": post("/hook", "", "Content-Encoding: gzip"),
	}, func(w world, input string) {
		w.Route = func(c fixture.Conn, r http1.Request) error {
			item, err := httpjson.Read[*fixture.Item](r)
			_, required := httpjson.Read[fixture.Item](r)
			return c.Write(body(fmt.Sprint(item, err, required)))
		}
		c := w.web()
		c.Send(input)
		c.gets("200 <nil> <nil> the request needs a JSON body")
	})
}

type statusResult int

func (s statusResult) HTTPStatus() int { return int(s) }

type maybeResult struct{ status int }

func (m *maybeResult) HTTPStatus() int {
	if m == nil {
		return 404
	}
	return m.status
}

func TestTheStatusOfAResult(t *testing.T) {
	show := func(r http1.Response, err error) string { return fmt.Sprintf("%d %s %v", r.Status, r.Body, err) }
	var none *fixture.Created
	equal(t, "a nil pointer", show(httpjson.Reply(none, nil)), "0 null <nil>")
	equal(t, "one in an interface", show(httpjson.Reply[any](none, nil)), "0 null <nil>")
	equal(t, "one that is ready for nil", show(httpjson.Reply((*maybeResult)(nil), nil)), "404 null <nil>")
	equal(t, "no status", show(httpjson.Reply(statusResult(0), nil)), "0 0 <nil>")
	equal(t, "one that would leave the client waiting", show(httpjson.Reply(statusResult(102), nil)),
		"0  httpjson: the HTTPStatus of http_test.statusResult is 102, which cannot end a request")
}

func TestAStageReadsAPendingBody(t *testing.T) {
	simulate(t, func(w world) {
		w.Route = func(c fixture.Conn, r http1.Request) error {
			item, err := httpjson.Read[*fixture.Item](r)
			if err != nil {
				return err
			}
			return c.Write(body(fmt.Sprint(item)))
		}
		c := w.web()
		c.Send(request("POST /echo", "Guard: hook", chunked) + chunks(`{"name":"a"}`))
		c.gets("200 &{a 0}")
	})
}
