package typed_test

import (
	"net/http"
	"reflect"
	"testing"
)

func TestAResultsHeaderFields(t *testing.T) {
	c := start(t)
	r, body := c.do(get("/headers?to=/a%0D%0AX-Evil:+1"))
	r.Header.Del("Date")
	want := http.Header{
		"Location": {"/a  X-Evil: 1"}, "X-Count": {"0"}, "X-Ratio": {"0.1"}, "X-Fresh": {"true"}, "X-Addr": {"::1"},
		"Last-Modified": {"Thu, 02 Jan 2020 03:04:05 GMT"}, "Retry-After": {"2"}, "Set-Cookie": {"a=1; HttpOnly", "b=2"},
		"Content-Type": {"application/x+json"}, "Content-Length": {"12"},
	}
	if r.StatusCode != 201 || body != `{"text":"t"}` || !reflect.DeepEqual(r.Header, want) {
		t.Errorf("got %d %s with\n%v, want\n%v", r.StatusCode, body, r.Header, want)
	}
	c.gets(get("/headers"), "201 null")
}

func TestAResultWithOnlyHeaderFieldsHasNoBody(t *testing.T) {
	c := start(t)
	r, body := c.do(get("/redirect?to=/there"))
	if r.StatusCode != 303 || body != "" || r.Header.Get("Location") != "/there" || r.Header["Content-Type"] != nil {
		t.Errorf("got %d %q with %v", r.StatusCode, body, r.Header)
	}
	c.gets(get("/redirect"), "204")
	c.gets(get("/redirect?to=/early"), `500 {"error":"Internal Server Error"}`)
}

func TestARouteThatDropsIsAnError(t *testing.T) {
	c := start(t)
	c.gets(get("/shapes/dropped"), `500 {"error":"Internal Server Error"}`)
	c.gets(request("DELETE /shapes/dropped", ""), `500 {"error":"Internal Server Error"}`)
}
