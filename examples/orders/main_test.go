package main

import (
	"bufio"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/loopgen/loopgen/examples/orders/generated"
	"github.com/loopgen/loopgen/runtime/looptest"
)

// These run the whole server in memory. Its database is not there, so a request that
// gets as far as that fails.
func TestWithoutADatabase(t *testing.T) {
	environment := map[string]string{"DATABASE_URL": "host=" + t.TempDir(), "API_KEYS": "ann=a, admin=b"}
	config := generated.Config{
		Logger:    slog.New(slog.DiscardHandler),
		LookupEnv: func(name string) (string, bool) { value, ok := environment[name]; return value, ok },
	}
	const item = `{"sku": "KB-104", "price_cents": 8990}`
	for _, test := range []struct {
		request, key, body string
		status             int
		reply              string // a part of it
	}{
		{"POST /quotes", "", `{"items": [` + item + `, {"sku": "C", "quantity": 2, "price_cents": 5}]}`, 200, `{"currency":"EUR","total_cents":9000}`},
		{"POST /quotes", "", `{"currency": "JPY", "items": [` + item + `]}`, 400, `"name":"currency"`},
		{"POST /quotes", "", `{"items": [{"sku": "C"}]}`, 400, `"name":"items[0].price_cents"`},
		{"POST /quotes", "", `{"items": [` + item + `, ` + item + `]}`, 400, "each sku may be listed once"},
		{"POST /quotes", "", `{"note": "\u0000", "items": [` + item + `]}`, 400, "NUL"},
		{"POST /quotes", "", strings.Repeat(" ", 64<<10+1), 413, "Too Large"},
		{"GET /orders", "", "", 401, "Unauthorized"},
		{"GET /orders/1/secrets", "c", "", 401, "Unauthorized"},
		{"GET /orders?limit=0", "a", "", 400, `"name":"limit"`},
		{"GET /orders/one", "a", "", 400, `"name":"id"`},
		{"DELETE /orders/1", "a", "", 403, "only admin"},
		{"DELETE /orders/1", "b", "", 500, `{"error":"Internal Server Error"}`},
	} {
		synctest.Test(t, func(t *testing.T) {
			method, target, _ := strings.Cut(test.request, " ")
			request := httptest.NewRequest(method, target, strings.NewReader(test.body))
			request.Header.Set("Authorization", "Bearer "+test.key)
			status, reply := do(t, looptest.Start(t, generated.New, config).Dial(), request)
			if status != test.status || !strings.Contains(reply, test.reply) {
				t.Errorf("%s: got %d %s, want %d %s", test.request, status, reply, test.status, test.reply)
			}
		})
	}
}

func do(t *testing.T, c *looptest.Peer, request *http.Request) (status int, reply string) {
	t.Helper()
	conn := c.Conn()
	if err := request.Write(conn); err != nil {
		t.Fatal(err)
	}
	response, err := http.ReadResponse(bufio.NewReader(conn), request)
	if err != nil {
		t.Fatal(err)
	}
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(body)
}
