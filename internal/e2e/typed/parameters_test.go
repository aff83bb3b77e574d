package typed_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
)

const urlencoded = "Content-Type: application/x-www-form-urlencoded"

func TestEverySignature(t *testing.T) {
	c := start(t)
	for path, want := range map[string]string{
		"none": `200 "none"`, "nothing": "204", "context": "200 [1]", "request": `200 "acme"`, "response": "202 ann",
		"conn": "200 GET", "reply": "200 ann", "blocking": "200 GET /shapes/blocking", "all/7": `200 {"ann":7}`,
	} {
		c.gets(get("/shapes/"+path), want)
	}
	c.gets(request("DELETE /shapes/all/7", "no JSON", "Content-Type: text/plain"), "204")
	c.gets(request("DELETE /shapes/all/404", ""), `404 {"error":"Not Found","fields":[{"name":"id","error":"is unknown"}]}`)
}

func TestEachTypeOfParameter(t *testing.T) {
	c := start(t)
	for query, want := range map[string]string{
		"i8=-128": "I8 -128", "i16=32767": "I16 32767", "i32=010": "I32 10", "i64=-9223372036854775808": "I64 -9223372036854775808",
		"u8=255": "U8 255", "u64=18446744073709551615": "U64 18446744073709551615", "f32=0.1": "F32 0.1", "f64=-1e3": "F64 -1000",
		"bool": "Bool true", "bool=": "Bool false", "bool=on": "Bool true", "bool=True": "Bool true", "sure=0": "Sure false", "sure=": "Sure null",
		"name=a+%C3%A9": `Name "a é"`, "name=a&name=b": `Name "a"`, "bytes=%ff": `Bytes "/w=="`, "wait=1s": "Wait 1000000000",
		"when=2020-01-02T03:04:05+01:00": `When "2020-01-02T03:04:05+01:00"`, "addr=::1": `Addr "::1"`, "level=high": "Level 2",
		"": "Maybe null", "maybe=": "Maybe null", "maybe=1": "Maybe 1", "text=": `Text ""`, "x": "Text null",
		"id=1&x&id=&id=3": "IDs [1,3]", "addrs=::1&addrs=::2": `Addrs ["::1","::2"]`,
	} {
		_, body := c.do(get("/scalars?" + query))
		var got map[string]json.RawMessage
		testkit.Must(t, json.Unmarshal([]byte(body), &got))
		if field, value, _ := strings.Cut(want, " "); string(got[field]) != value {
			t.Errorf("%s: want %s in %s", query, want, body)
		}
	}
}

func TestABadParameterIsNamed(t *testing.T) {
	c := start(t)
	for query, want := range map[string]string{
		"i8=128":                  "i8: must be an integer from -128 to 127",
		"i64=9223372036854775808": "i64: must be an integer from -9223372036854775808 to 9223372036854775807",
		"i32=0x10":                "i32: must be an integer",
		"u8=-1":                   "u8: must be an integer from 0 to 255",
		"f32=1e39":                "f32: must be a number",
		"f64=NaN":                 "f64: must be a number",
		"bool=maybe":              "bool: must be true or false",
		"name=%ff":                "name: must be UTF-8",
		"name=bad":                "name: is taken",
		"wait=5":                  "wait: must be a duration such as 90s or 1h30m",
		"wait=61s":                "wait: must be at most 1m",
		"when=2020":               "when: must be a time such as 2006-01-02T15:04:05Z",
		"level=odd":               "level: is not valid: there is no such level",
		"maybe=0":                 "maybe: must be at least 1",
		"maybe=x":                 "maybe: must be an integer",
		"id=1&id=x&id=y":          "id: must be an integer",
		"id=1&id=1&id=1&id=1":     "id: must have at most 3 items",
	} {
		c.refuses(get("/scalars?"+query), want)
	}
	if got := c.problems(get("/scalars?addr=" + strings.Repeat("x", 9000))); len(got[0]) > 600 {
		t.Errorf("the message quotes %d bytes", len(got[0]))
	}
}

func TestEachPlaceAndItsDefaults(t *testing.T) {
	c := start(t)
	c.gets(get("/search/?sort=&limit=", "x-tenant: éééé"), `200 ["",20,"asc",2,["a","b"],0.5,"éééé",null,1,null,null]`)
	c.gets(get("/search/a%2Fb/c?limit=100&sort=desc&level=low&show=c&ratio=0", "X-Tenant: t", `If-None-Match: "a,b", , "c"`, "If-None-Match: d",
		"If-Modified-Since: Sun, 06 Nov 1994 08:49:37 GMT", `Cookie: seen=1; theme="dark"`, "Cookie: seen=2"),
		`200 ["a/b/c",100,"desc",1,["c"],0,"t",["\"a,b\"","\"c\"","d"],1994,"dark",[1,2]]`)
	c.gets(get("/search/?limit=0", "X-Tenant:"), `400 {"error":"limit: must be at least 1 (and 1 more)","fields":[`+
		`{"name":"limit","error":"must be at least 1"},{"name":"X-Tenant","error":"is required"}]}`)
	c.refuses(get("/search/?sort=up&show=a&show=z", "X-Tenant: large", "Cookie: seen=x"),
		"sort: must be asc or desc", "show[1]: must be a, b or c", "X-Tenant: must have at most 4 characters", "seen: must be an integer")
}

func TestForms(t *testing.T) {
	c := start(t)
	const want = `200 {"Name":"a b","Age":18,"News":true,"Topics":["x","y"],"Next":"q"}`
	c.gets(request("POST /forms?next=q&name=no", "name=a+b&age=18&news=on&topic=x&topic=y&next=no", urlencoded), want)
	parts := "--b\r\nContent-Disposition: form-data; name=name; filename=f\r\n\r\n" + strings.Repeat("z", 100<<10) + "\r\n"
	for _, pair := range []string{"name\r\n\r\na b", "age\r\n\r\n18", "news\r\n\r\n1", "topic\r\n\r\nx", "topic\r\n\r\ny"} {
		parts += "--b\r\nContent-Disposition: form-data; name=" + pair + "\r\n"
	}
	c.gets(request("POST /forms?next=q", parts+"--b--", "Content-Type: multipart/form-data; boundary=b"), want)
	c.refuses(request("POST /forms", ""), "name: is required", "age: is required")
	c.gets(request("POST /forms", `{"Name":"a"}`, "Content-Type: application/json"),
		`415 {"error":"the body must be application/x-www-form-urlencoded or multipart/form-data"}`)
}

func TestAParameterNeverComesFromTheJSON(t *testing.T) {
	c := start(t)
	const body = `{"ID":9,"id":9,"Role":"admin","rOLE":"admin","X-Role":"admin","caller":{"Role":"admin"},"ByID":{"ID":9},"dry":true,"NAME":"n"}`
	c.gets(request("PUT /users/1", body), `200 [1,"",false,"n"]`)
	c.gets(request("PATCH /users/1?dry", body, "X-Role: guest"), `200 [1,"guest",true,"n"]`)
	c.gets(request("POST /own/1", "12"), `200 [1,"","12"]`)
	c.refuses(request("POST /own/1", "123456"), "Text: must have at most 5 characters")
}

func TestOnlyAPointerMakesTheBodyOptional(t *testing.T) {
	c := start(t)
	c.gets(request("PUT /users/1", ""), `400 {"error":"the request needs a JSON body"}`)
	c.gets(request("PATCH /users/1", ""), `200 [1,"",false,"nobody"]`)
	c.gets(request("POST /trees", ""), "200 false")
}

func TestValuesOwnTheirMemory(t *testing.T) {
	c := start(t)
	for _, v := range []string{"a", "b"} {
		c.gets(request("POST /keep/"+v+"?v="+v, "v="+v, urlencoded, "V: "+v, "Cookie: v="+v), "204")
	}
	c.gets(get("/kept?"+strings.Repeat("x", 500)), `200 ["aaaaa","bbbbb"]`)
}
