//go:build interop

package openapi_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	validator "github.com/pb33f/libopenapi-validator"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/loopgen/loopgen/internal/e2e/openapi/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
)

// A judge holds a running server to its document.
type judge struct {
	*testing.T
	base      string
	validator validator.Validator
	schemas   *jsonschema.Compiler
}

func newJudge(t *testing.T) judge {
	server, err := fixture.New(fixture.Config{Threads: 1, Logger: testkit.NewLog(t).Logger()})
	testkit.Must(t, err)
	testkit.Start(t, server)
	document := describe(t, fixtureDir)
	j := judge{t, "http://" + server.Addr().String(), newValidator(t, document), jsonschema.NewCompiler()}
	j.schemas.AssertFormat()
	j.schemas.AssertContent()
	testkit.Must(t, j.schemas.AddResource("urn:document", j.parse(string(document))))
	return j
}

func (j judge) parse(text string) any {
	j.Helper()
	v, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	testkit.Must(j, err)
	return v
}

// request takes a method and a target, and fields as NAME: VALUE.
func (j judge) request(line, body string, fields ...string) *http.Request {
	method, target, _ := strings.Cut(line, " ")
	r, err := http.NewRequestWithContext(j.Context(), method, j.base+target, strings.NewReader(body))
	testkit.Must(j, err)
	for _, field := range fields {
		name, value, _ := strings.Cut(field, ": ")
		r.Header.Add(name, value)
	}
	return r
}

var noRedirects = &http.Client{
	Timeout:       testkit.Patience,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// send checks that the response is one that the document describes.
func (j judge) send(r *http.Request) (status int, body string) {
	j.Helper()
	response, err := noRedirects.Do(r)
	testkit.Must(j, err)
	text, err := io.ReadAll(response.Body)
	testkit.Must(j, err)
	testkit.Must(j, response.Body.Close())
	response.Body = io.NopCloser(bytes.NewReader(text))
	if ok, errs := j.validator.ValidateHttpResponse(r, response); !ok {
		j.Errorf("%s %s: the document does not allow %d %s: %v", r.Method, r.URL, response.StatusCode, text, errs)
	}
	return response.StatusCode, string(text)
}

const isJSON = "Content-Type: application/json"

func TestResponsesAreAsDescribed(t *testing.T) {
	j := newJudge(t)
	for line, want := range map[string]int{
		"GET /results/zero": 200, "HEAD /results/zero": 200, "GET /results/page": 200, "GET /results/any": 200,
		"GET /results/created?on=true": 201, "GET /results/created": 200, "GET /results/created?on=x": 400,
		"GET /results/health": 200, "GET /results/health?on=true": 503, "GET /results/moved": 303,
		"GET /results/chosen?status=202": 202, "GET /results/chosen?status=409": 409, "GET /results/chosen?status=100": 500,
		"GET /items/1": 200, "GET /items/404": 404, "PUT /items/x": 400, "POST /trees": 200,
		"GET /files/a": 200, "GET /static/": 200, "GET /static/a": 200, "GET /any": 200, "PATCH /any": 200,
		"GET /v1/t/invoices": 200, "GET /v1/t/invoices/prices": 200, "POST /v1/t/invoices": 403,
	} {
		if status, body := j.send(j.request(line, "")); status != want {
			t.Errorf("%s: got %d %s, want %d", line, status, body, want)
		}
	}
}

// substitutes are on each side of each bound in the fixture, and of every JSON type.
const substitutes = `[null, true, -129, -128, -1, -0.6, -0.5, 0, 1, 1.5, 1.6, 2, 3, 9, 10, 127, 128, 255, 256,
	1000000000, 1000000001, 4294967295, 4294967296,
	"", "1", "3", "-1", "true", "ééé", "éééé", "red", "blue", "\"a\"", "YQ==", "2020-01-02T03:04:05Z",
	[], [1], [3], [1, 2], [1, 2, 1], [null], [{}], [{}, {}], {}, {"1": true}, {"a": true}, {"a": 1}, {"a": 1, "b": 2}, {"name": "ann"}]`

// A change is a value with one part replaced or removed.
type change struct {
	whole any
	path  string
	part  any
}

const removed = "(removed)"

func changesOf(v any, path string, parts []any) (all []change) {
	for _, part := range parts {
		all = append(all, change{part, path, part})
	}
	switch v := v.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			without := maps.Clone(v)
			delete(without, name)
			all = append(all, change{without, path + "/" + name, removed})
			for _, c := range changesOf(v[name], path+"/"+name, parts) {
				with := maps.Clone(v)
				with[name] = c.whole
				all = append(all, change{with, c.path, c.part})
			}
		}
	case []any:
		for _, c := range changesOf(v[0], path+"/0", parts) {
			all = append(all, change{append([]any{c.whole}, v[1:]...), c.path, c.part})
		}
	}
	return all
}

// excused reports whether internal/openapi/doc.go lists the difference.
func (c change) excused(valid bool, mayLack map[string]bool) bool {
	_, isText := c.part.(string)
	list, isList := c.part.([]any)
	if valid {
		return c.path == "/addr" && isText || // which has its own parser
			c.path == "/inline" && fmt.Sprint(c.part) == "map[a:true]" // which is A in another case
	}
	inCollection := slices.ContainsFunc([]string{"/0", "/1", "/a"}, func(end string) bool { return strings.HasSuffix(c.path, end) })
	isZero := c.part == nil && (mayLack[c.path] || inCollection) || len(list) == 1 && list[0] == nil
	return isZero || isList && (c.path == "/pair" || c.path == "/bytes") || isText && c.path == "/number"
}

func TestServerTakesTheBodiesThatTheDocumentDoes(t *testing.T) {
	for path, sound := range map[string]string{
		"kinds": `{"extra": 1, "bool": true, "int": 1, "int8": 1, "uint32": 1, "uint": 1, "float": 1, "number": 1, "color": "pink",
			"time": "2020-01-02T03:04:05Z", "wait": 1, "bytes": "YQ==", "raw": 1, "any": 1, "addr": "::1", "quoted": "1", "flag": "true",
			"text": "\"a\"", "pointer": {"name": "a"}, "omitted": [1], "list": [{"name": "a"}], "pair": [1, 2], "by_number": {"1": true},
			"stamps": {"a": {"N": 1}}, "stamp": {"N": 1}, "inline": {"A": 1}, "<old>": "a"}`,
		"rules": `{"name": "a", "sure": false, "count": 1, "size": 2, "ratio": 1, "color": "red", "note": "", "levels": [1], "items": [{"name": "a"}],
			"labels": {"a": 1}, "code": "1", "wait": 1, "owner": {"name": "ann"}, "backup": {"name": "bob"}, "rows": [{"n": 1}]}`,
		"trees": `{"size": 1, "kids": [{"size": 1, "left": {"size": 2}}], "nested": {"a": {"a": {}}}}`,
	} {
		t.Run(path, func(t *testing.T) {
			j := newJudge(t)
			operation := "urn:document#/paths/~1" + path + "/post/"
			input := j.schemas.MustCompile(operation + "requestBody/content/application~1json/schema")
			verdicts, mayLack := map[bool]int{}, map[string]bool{}
			for _, c := range changesOf(j.parse(sound), "", j.parse(substitutes).([]any)) {
				text, err := json.Marshal(c.whole)
				testkit.Must(t, err)
				valid := input.Validate(c.whole) == nil
				status, body := j.send(j.request("POST /"+path, string(text), isJSON))
				testkit.Must(t, j.schemas.MustCompile(fmt.Sprint(operation, "responses/", status, "/content/application~1json/schema")).Validate(j.parse(body)))
				if verdicts[valid]++; c.part == removed {
					mayLack[c.path] = valid
				}
				if valid != (status == 200) && !c.excused(valid, mayLack) {
					t.Errorf("%s as %#v: the document says %t, and the server %d %.100s", c.path, c.part, valid, status, body)
				}
			}
			if t.Log(verdicts); verdicts[true] < 20 || verdicts[false] < 20 {
				t.Error("too few bodies were of one kind")
			}
		})
	}
}

func TestServerTakesTheParametersThatTheDocumentDoes(t *testing.T) {
	j := newJudge(t)
	agree := func(want bool, line, body string, fields ...string) {
		t.Helper()
		valid, errs := j.validator.ValidateHttpRequestSync(j.request(line, body, fields...))
		if status, answer := j.send(j.request(line, body, fields...)); valid != want || want != (status < 300) {
			t.Errorf("%s %s %q: want %t, but the document says %t %v, and the server %d %s", line, body, fields, want, valid, errs, status, answer)
		}
	}
	for query, want := range map[string]bool{
		"": false, "q=": false, "q=abc": true, "q=abcd": false,
		"q=a&limit=1": true, "q=a&limit=0": false, "q=a&limit=127": true, "q=a&limit=128": false, "q=a&limit=x": false,
		"q=a&ratio=1.5": true, "q=a&ratio=1.6": false,
		"q=a&color=red&color=blue": true, "q=a&color=pink": false,
		"q=a&wait=1m30.5s": true, "q=a&wait=0": true, "q=a&wait=90": false, "q=a&wait=PT1M": false,
		"q=a&when=2020-01-02T03:04:05Z": true, "q=a&when=2020-01-02": false,
	} {
		agree(want, "GET /parameters?"+query, "", "X-Tenant: 1")
	}
	for fields, want := range map[string]bool{
		"X-Other: 1": false, "X-Tenant: 0": false, "X-Tenant: 65535": true, "X-Tenant: 65536": false,
		"X-Tenant: 1|Cookie: theme=blue": true, "X-Tenant: 1|Cookie: theme=pink": false,
		"X-Tenant: 1|If-Modified-Since: Thu, 02 Jan 2020 03:04:05 GMT": true,
	} {
		agree(want, "GET /parameters?q=a", "", strings.Split(fields, "|")...)
	}
	for id, want := range map[string]bool{"0": false, "1": true, "65536": false, "x": false} {
		agree(want, "GET /items/"+id, "")
	}
	for form, want := range map[string]bool{
		"name=a&age=18": true, "name=a&age=17": false, "name=a": false, "age=18": false,
		"name=a&age=18&topic=a&topic=b": true, "name=a&age=18&topic=a&topic=b&topic=c": false,
	} {
		agree(want, "POST /forms", form, "Content-Type: application/x-www-form-urlencoded")
	}
	agree(true, "POST /v1/t/invoices", "{}", isJSON, "Authorization: Bearer a", "X-API-Key: key")
	agree(false, "POST /v1/t/invoices", "{}", isJSON, "Authorization: Bearer a")
}
