package typed_test

import (
	"strings"
	"testing"
)

func TestRulesAtEveryDepth(t *testing.T) {
	c := start(t)
	for _, route := range []string{"POST /orders", "POST /orders/later"} {
		c.gets(request(route, `{"customer":{"name":"ann"},"items":[{"sku":"ab"},{"sku":"cd","quantity":null}],"rush":false,"note":"ééé"}`),
			`200 {"customer":{"name":"ann"},"items":[{"sku":"ab","quantity":1},{"sku":"cd","quantity":1}],"rush":false,"currency":"EUR","note":"ééé"}`)
		c.refuses(request(route, `{"rush":null}`), "customer.name: is required", "items: is required", "rush: is required")
		c.refuses(request(route, `{"customer":{"name":""},"items":[],"rush":true,"currency":"","note":"four"}`),
			"customer.name: must not be empty", "items: must have at least 1 item", "currency: must be EUR or USD", "note: must have at most 3 characters")
		c.refuses(request(route, `{"customer":{"name":"ann"},"rush":false,"items":[{"sku":"ab"},{},{"sku":"é","quantity":0}],`+
			`"gifts":{"bob":{"sku":"ab","quantity":10}},"boxes":{"-1":[null,{"sku":"a"}]}}`),
			"items[1].sku: is required", "items[2].sku: must have at least 2 characters", "items[2].quantity: must be at least 1",
			"gifts.bob.quantity: must be at most 9", "boxes[-1][1].sku: must have at least 2 characters")
	}
}

func TestValidateFollowsTheRules(t *testing.T) {
	c := start(t)
	order := func(name, items string) string {
		return request("POST /orders", `{"customer":{"name":"`+name+`"},"rush":true,"items":[`+items+`]}`)
	}
	c.gets(order("ann", `{"sku":"ab"},{"sku":"cd"}`), `400 {"error":"a rush order has one item","fields":[{"name":"","error":"a rush order has one item"}]}`)
	c.refuses(order("ann", `{"sku":"gone"},{"sku":"pair"},{"sku":"gone","quantity":0}`),
		"items[0]: is sold out", "items[1].quantity: must be even", "items[2].quantity: must be at least 1")
	c.gets(order("eve", `{"sku":"ab"}`), `403 {"error":"Forbidden"}`)
	c.refuses(request("PUT /users/0", "{}"), "id: must be at least 1")
	c.refuses(request("POST /trees", `{"kids":[{},{"by":"bad"},{"by":"long"}]}`), "kids[1]: is taken", "kids[2].by: must have at most 3 characters")
}

func TestARefusalIsBounded(t *testing.T) {
	c := start(t)
	for _, item := range []string{"{}", `{"sku":"a"}`, `{"sku":"gone"}`} {
		got := c.problems(request("POST /orders/batch", "["+strings.Repeat(item+",", 5000)+item+"]"))
		if len(got) != 100 || !strings.HasPrefix(got[99], "[99]") {
			t.Errorf("%s: %d fields: %.200q", item, len(got), got)
		}
	}
	tree := func(depth int) string {
		return request("POST /trees", strings.Repeat(`{"kids":[`, depth)+`{"size":2}`+strings.Repeat("]}", depth))
	}
	c.refuses(tree(20), strings.Repeat("kids[0].", 20)+"size: must be at most 1")
	c.refuses(tree(400), strings.Repeat("kids[0].", 64)+"...: must be at most 1")
}

func TestUnreadableJSON(t *testing.T) {
	c := start(t)
	c.refuses(request("POST /orders", `{"items":[{"quantity":"1"}]}`), "items[0].quantity: must be an integer, not a string (at offset 22)")
	c.gets(request("POST /plain", `{"n":"1"}`), `400 {"error":"n cannot be a JSON string","fields":[{"name":"n","error":"must be an integer, not a string (at offset 5)"}]}`)
	c.gets(request("POST /plain", `{"part":{"text":"t"}}`), `200 {"n":0,"part":{"text":"t"}}`)
}

func TestRulesHoldWhereTheTextStopsShort(t *testing.T) {
	c := start(t)
	const contact = `"contact":{"name":"ann"}`
	c.gets(request("POST /trips", `{`+contact+`,"legs":[{"from":"a"},{"from":"b","seats":2}]}`),
		`200 {"code":"",`+contact+`,"legs":[{"from":"a","seats":1},{"from":"b","seats":2}]}`)
	c.refuses(request("POST /trips", `{`+contact+`,"legs":[{"from":"a"}]}`), "legs[1].from: is required")
	for _, legs := range []string{"", `,"legs":[]`, `,"legs":null`} {
		c.refuses(request("POST /trips", `{`+contact+legs+`}`), "legs[0].from: is required", "legs[1].from: is required")
	}
	c.refuses(request("POST /trips", `{"code":"x","legs":[{"from":"a"},{"from":"b"}]}`), "contact.name: is required")
}

func TestNullInAStringIsAbsent(t *testing.T) {
	c := start(t)
	for _, null := range []string{`null`, `"null"`, `"nul\u006c"`, `"\u006e\u0075\u006c\u006c"`} {
		c.refuses(request("POST /quoted", `{"id":`+null+`}`), "id: is required")
		c.gets(request("POST /quoted", `{"id":"\u0030","size":`+null+`}`), `200 {"id":"0","size":"5"}`)
	}
}
