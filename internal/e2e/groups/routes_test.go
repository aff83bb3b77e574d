package groups

import (
	"math/rand/v2"
	"path"
	"strings"
	"testing"
	"testing/synctest"
)

func TestRoutes(t *testing.T) {
	const unauthorized, evasive = `401 {"error":"Unauthorized"}|orders`, `400 {"error":"the path has an escaped slash or dot that would lead to another route"}`
	for name, c := range map[string][2]string{
		"outside":                {request("GET /ping"), "200 pong"},
		"refused":                {request("GET /orders/7"), unauthorized},
		"let through":            {request("GET /orders/7", ann), `200 "orders 7 for ann"|orders`},
		"the prefix itself":      {withBody("POST /orders", 2, ann), "201 2|orders"},
		"both refuse":            {request("DELETE /orders/7"), "401 Unauthorized|delete|orders"},
		"the inner refuses":      {request("DELETE /orders/7", ann), "403 Forbidden|delete|orders"},
		"both let through":       {request("DELETE /orders/7", root), "200 deleted by root|delete|orders"},
		"the handler's method":   {request("GET /orders/plain", ann), "200 pong|orders"},
		"which is guarded there": {request("GET /orders/plain"), "401 Unauthorized|orders"},

		"404":                      {request("GET /none"), `404 {"error":"Not Found"}`},
		"404 beside the prefix":    {request("GET /ordersx"), `404 {"error":"Not Found"}`},
		"404 is guarded":           {request("GET /orders/7/8"), unauthorized},
		"404 in the group":         {request("GET /orders/7/8", ann), `404 {"error":"Not Found"}|orders`},
		"405 is guarded":           {request("GET /orders"), unauthorized},
		"405 in the group":         {request("PATCH /orders/7", ann), `405 {"error":"Method Not Allowed"}|orders`},
		"a redirect is guarded":    {request("GET /ping/../orders/7"), unauthorized},
		"a redirect out":           {request("GET /orders/../ping"), "307 Temporary Redirect"},
		"a default":                {request("GET /t/acme/a/b"), "404 not at acme"},
		"a default at the prefix":  {request("GET /t/acme"), "404 not at acme"},
		"a default is guarded":     {request("GET /t/closed/a"), "410 Gone"},
		"a default takes no 405":   {request("PUT /t/acme/home"), `405 {"error":"Method Not Allowed"}`},
		"a host":                   {request("GET /secret", "Host: admin.example.com:80"), "401 Unauthorized"},
		"a host's 404":             {request("GET /none", "Host: admin.example.com"), `401 {"error":"Unauthorized"}`},
		"OPTIONS * is in no group": {request("OPTIONS *", "Host: admin.example.com"), "200 "},
		"another host":             {request("GET /secret"), `404 {"error":"Not Found"}`},

		"a catch-all stops at a guard": {request("POST /files/private/a"), `401 {"error":"Unauthorized"}`},
		"and leaves it the 405":        {request("POST /files/private/a", ann), `405 {"error":"Method Not Allowed"}`},
		"also in disguise":             {request("POST /files/private%2Fa"), evasive},
		"but not beside it":            {request("POST /files/privateer"), "200 privateer"},
		"nor at a limit":               {request("POST /files/slow/b"), "200 slow/b"},
		"an inherited guard":           {request("GET /inherits/none"), `401 {"error":"Unauthorized"}`},
		"one prefix twice":             {request("GET /twice/none"), `401 {"error":"Unauthorized"}`},
		"and its public group":         {request("GET /twice/public"), "200 pong"},

		"escaped letters":        {request("GET /%6frders/7"), unauthorized},
		"an absolute target":     {request("GET http://h/orders/7"), unauthorized},
		"escaped slashes":        {request("GET /files/..%2Forders%2F7"), evasive},
		"escaped dots":           {request("GET /files/%2e%2E/orders/7"), evasive},
		"backslashes":            {request(`GET /files/..\orders\7`), evasive},
		"CONNECT is not tidied":  {request("CONNECT /files/../orders/7"), evasive},
		"to a stricter route":    {request("GET /orders/..%2Ft%2Fclosed%2Fhome", ann), evasive + "|orders"},
		"a slash that is data":   {request("GET /files/a%2Fb%20c%25"), "200 a/b c%"},
		"and in a guarded route": {request("GET /orders/a%2Fb", ann), `200 "orders a/b for ann"|orders`},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(w *world) {
				w.Send(c[0])
				w.gets(c[1])
				w.goesOn()
			})
		})
	}
}

func TestNoSpellingGetsAroundAGuard(t *testing.T) {
	pieces := []string{"/", "/", "/", "//", "/.", "/..", "%2f", "%2e", "%2E%2e", `\`, "%5c", ";", "%00", "%25", "orders", "%6Frders", "files", "ping", "7", "plain", "?"}
	random := rand.New(rand.NewPCG(1, 2))
	simulate(t, func(w *world) {
		statuses := map[string]bool{}
		for range 3000 {
			target := []string{"/", "/files/", "/orders", "http://h/"}[random.IntN(4)]
			for range random.IntN(7) {
				target += pieces[random.IntN(len(pieces))]
			}
			method := []string{"GET", "DELETE", "POST", "CONNECT", "OPTIONS"}[random.IntN(5)]
			w.Send(request(method + " " + target))
			got := strings.Join(w.responses(), ", ")
			if got == "" {
				t.Fatalf("%s %s got nothing", method, target)
			}
			status, body, _ := strings.Cut(got, " ")
			statuses[status] = true
			served := path.Clean("/files/" + strings.ReplaceAll(body, `\`, "/"))
			if status != "401" && status != "400" && strings.Contains(got, "|orders") || status == "200" && strings.HasPrefix(served+"/", "/orders/") {
				t.Fatalf("%s %s got %s", method, target, got)
			}
			if w.Closed() || method == "CONNECT" { // whose 200 ends HTTP
				w.Close()
				w.Peer = w.Dial()
			}
		}
		if len(statuses) < 5 {
			t.Errorf("the targets reached only %v", statuses)
		}
	})
}

func TestErrorsPassOnlyTheHandlersOnTheirWay(t *testing.T) {
	simulate(t, func(w *world) {
		w.Send(request("GET /orders/fail", ann))
		w.noted("orders", "root", "bearer", "trunk")
		w.Send(request("GET /orders/7"))
		w.noted("bearer", "trunk")
		w.Send(request("DELETE /orders/7", ann))
		w.noted("bearer", "trunk")
		w.Send(request("GET /t/closed/home"))
		w.noted("trunk")
		w.Send(withBody("POST /orders", 9, ann))
		w.noted("orders", "root", "bearer", "trunk")
		w.Send("no request\r\n\r\n")
		w.noted("root", "trunk")
	})
}

func TestAGroupHasOneConn(t *testing.T) {
	simulate(t, func(w *world) {
		w.Send(request("GET /orders/conn", ann))
		w.Reset()
		synctest.Wait()
		w.mu.Lock()
		defer w.mu.Unlock()
		if len(w.conns) != 3 || w.conns[0] != w.conns[1] || w.conns[1] != w.conns[2] {
			t.Errorf("OnOpen, the route and OnClose were given %v", w.conns)
		}
	})
}

func TestAHandlerOfGroupsAlone(t *testing.T) {
	simulate(t, func(w *world) {
		w.Peer = w.DialTo(w.Server.BareAddr())
		w.Send(request("GET /a/1", ann) + request("GET /b/2", root) + request("GET /c") + request("GET /c", ann))
		w.gets(`200 "a 1 for ann"`, `200 "b 2 for root"`, `401 {"error":"Unauthorized"}`, `404 {"error":"Not Found"}`)
	})
}

func TestAnOuterDefaultIsBehindTheGroupsGuards(t *testing.T) {
	for name, c := range map[string][2]string{
		"a stage of both refuses":     {request("GET /same/none"), "401 Unauthorized"},
		"and is passed once":          {request("GET /same/none", ann), "200 pong"},
		"middleware refuses a 404":    {request("GET /wrapped/7/8", ann), "403 no key"},
		"and a 405":                   {request("PUT /wrapped/7", ann), "403 no key"},
		"and cannot lead to the loop": {request("GET /wrapped/7/8", ann, "Key: 1"), `404 {"error":"Not Found"}`},
		"a host comes before a group": {request("GET /files/private/a", "Host: mirror.example.com"), "200 files/private/a"},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(w *world) {
				w.Peer = w.DialTo(w.Server.DefaultsAddr())
				w.Send(c[0])
				w.gets(c[1])
			})
		})
	}
}
