package middleware_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

type key struct{}

func TestEachEntryWrapsOnce(t *testing.T) {
	wraps := 0
	r := serve(t, Hooks{
		Raw: func(_ context.Context, r http1.Request) (http1.Response, error) {
			return http1.Response{Body: r.Header("X-Way")}, nil
		},
		Outer: func(next http.Handler) http.Handler {
			wraps++
			var count atomic.Int64
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				r.Header.Set("X-Way", fmt.Sprint("outer ", count.Add(1)))
				next.ServeHTTP(w, r)
			})
		},
	})
	r.expect(request("GET /api/raw/", ""), 200, "outer 1")
	r.another().expect(request("GET /api/inner", ""), 200, "outer 2 inner")
	r.expect(request("GET /other", ""), 200, "outer 1")
	if wraps != 2 {
		t.Errorf("two entries have wrapped %d times", wraps)
	}
}

func TestChangesToTheRequestReachTheRoute(t *testing.T) {
	r := serve(t, Hooks{
		Outer: around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			r = r.WithContext(context.WithValue(r.Context(), key{}, r.Pattern))
			r.Method, r.Host, r.URL.RawQuery = "PUT", "b", "q=x y"
			r.Header.Del("X-Admin")
			r.Header.Set("X-New", "a\r\nX-Admin: 1")
			r.SetPathValue("rest", r.PathValue("rest")+"/%")
			r.SetPathValue("id", "/"+r.PathValue("id"))
			r.Body = io.NopCloser(io.MultiReader(strings.NewReader(`{"count":`), r.Body, strings.NewReader("}")))
			http.StripPrefix("/api", next).ServeHTTP(w, r)
		}),
		Raw: func(ctx context.Context, r http1.Request) (http1.Response, error) {
			body := fmt.Appendf(nil, "%s|%s %s %s %s %s|%q %q %s|%s", ctx.Value(key{}), r.Method(), r.Host(), r.Path(), r.Query("q"), r.PathValue("rest"),
				r.Header("X-Admin"), r.Header("x-new"), r.Header("Host"), r.Body())
			for name, value := range r.Trailers() {
				body = fmt.Appendf(body, " %s=%s", name, value)
			}
			return http1.Response{Body: fmt.Appendf(body, "|%t %t", http1.RequestID(ctx) == r.ID() && r.ID() != "", loop.Stopping(ctx) != nil)}, nil
		},
	})
	r.expect(request("POST /api/raw/a%20b", "1", "X-Admin: 1"), 200, `/api/raw/{rest...}|PUT b /raw/a b x y a b/%|"" "a\r\nX-Admin: 1" b|{"count":1}|true true`)
	r.expect(request("POST /api/orders/7", "3"), 200, `{"id":"/7","count":3}`)
}

func TestChangesReachTypedParameters(t *testing.T) {
	r := serve(t, Hooks{Outer: around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		r.SetPathValue("id", strings.Replace(r.PathValue("id"), "me", "7", 1))
		r.URL.RawQuery += "0"
		r.Header.Set("X-Tenant", "acme")
		r.AddCookie(&http.Cookie{Name: "theme", Value: "dark"})
		next.ServeHTTP(w, r)
	})})
	r.expect(request("GET /api/search/me?limit=5", "", "X-Tenant: forged"), 200, `[7,50,"acme","dark"]`)
	r.expect(request("GET /api/search/me?limit=50", ""), 400, `"name":"limit"`)
}

func TestTheRouteHasTheWholeBody(t *testing.T) {
	r := serve(t, Hooks{Raw: func(_ context.Context, r http1.Request) (http1.Response, error) {
		body := r.Body()
		for name, value := range r.Trailers() {
			body = fmt.Appendf(body, " %s=%s", name, value)
		}
		return http1.Response{Body: body}, nil
	}})
	for _, size := range []int{0, 5000, 1 << 20, 3 << 20} {
		body := strings.Repeat("abcdefg", size)[:size]
		if got := r.expect(request("POST /api/raw/", body), 200, body); size <= 1<<20 && got.ContentLength != int64(size) || got.Header["Content-Type"] != nil {
			t.Errorf("a result of %d bytes has the length %d and the type %q", size, got.ContentLength, got.Header["Content-Type"])
		}
	}
	r.expect(chunked("POST /api/raw/", "abc"), 200, "abc Sum=7")
}

// The second connection overwrites the loop's buffer while the first is in its middleware.
func TestAStagesMessageOutlastsTheInput(t *testing.T) {
	arrived, proceed := make(chan struct{}), make(chan struct{})
	r := serve(t, Hooks{Outer: around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		close(arrived)
		<-proceed
		r.SetPathValue("id", "me")
		next.ServeHTTP(w, r)
	})})
	r.expect(request("GET /api/user/1", ""), 401, "")
	r.Send(request("GET /api/user/1", "", "X-Token: secret"))
	testkit.Receive(t, "the request", arrived)
	r.another().expect(request("GET /loop", strings.Repeat("x", 1000)), 200, "")
	close(proceed)
	r.expect("", 200, `["secret","secret","me"]`)
}

func TestAFormThatMiddlewareHasParsedReachesTheRoute(t *testing.T) {
	r := serve(t, Hooks{
		Outer: around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.FormValue("csrf") == "ok" {
				next.ServeHTTP(w, r)
			}
		}),
		Raw: echo,
	})
	r.expect(request("POST /api/raw/", "csrf=ok&name=a+b", "Content-Type: application/x-www-form-urlencoded"), 200, "csrf=ok&name=a+b")
	form := "--b\r\nContent-Disposition: form-data; name=\"csrf\"\r\n\r\nok\r\n" +
		"--b\r\nContent-Disposition: form-data; name=\"f\"; filename=\"a.txt\"\r\n\r\ntext\r\n--b--\r\n"
	r.expect(request("POST /api/raw/", form, "Content-Type: multipart/form-data; boundary=b"), 200, form)
	r.expect(request("POST /api/login", "csrf=ok&name=a+b", "Content-Type: application/x-www-form-urlencoded"), 200, `"a b"`)
}

func TestTheRouteSeesNoValueThatMiddlewareCouldNot(t *testing.T) {
	r := serve(t, Hooks{Outer: around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		r.Body = io.NopCloser(r.Body) // so that ParseForm stops at its own limit
		if _, err := r.Cookie("theme"); err == nil || r.FormValue("name") == "root" || r.FormValue("limit") != "" {
			t.Error("the middleware has seen it")
		}
		next.ServeHTTP(w, r)
	})})
	form := func(name string) string {
		return "--b\r\nContent-Disposition: form-data; name=\"name\"\r\n\r\n" + name + "\r\n--b--\r\n"
	}
	r.expect(request("POST /api/login", form("ann")+strings.Repeat("\r\n", 5000)+form("root"), "Content-Type: multipart/form-data; boundary=b"), 200, `"ann"`)
	r.expect(request("POST /api/login", "a="+strings.Repeat("x", 10<<20)+"&name=root", "Content-Type: application/x-www-form-urlencoded"), 200, `""`)
	r.expect(request("GET /api/search/1?limit=5"+strings.Repeat("&", 10000), "", "X-Tenant: a"), 414, "10,000")
	r.expect(request("GET /api/search/1", "", "X-Tenant: a", "Cookie: theme=dark", "Cookie: a=b"+strings.Repeat(";", 2999)), 431, "3,000")
}

func TestABodyThatMiddlewareHasPutBackIsKeptAsItWas(t *testing.T) {
	r := serve(t, Hooks{Raw: echo, Outer: around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		var read strings.Builder
		r.Body = io.NopCloser(io.TeeReader(r.Body, &read))
		if r.FormValue("z") == "json" {
			r.Header.Set("Content-Type", "application/json")
			read.WriteString("!")
		}
		r.Body = io.NopCloser(strings.NewReader(read.String()))
		next.ServeHTTP(w, r)
	})})
	const kind = "Content-Type: application/x-www-form-urlencoded"
	r.expect(request("POST /api/raw/", "z=%31&a=2", kind), 200, "z=%31&a=2")
	r.expect(strings.Replace(chunked("POST /api/raw/", "z=%31&a=2"), "Host: a", "Host: a\r\n"+kind, 1), 200, "z=%31&a=2")
	r.expect(request("POST /api/raw/", "z=json", kind), 200, "z=json!")
}

func TestMiddlewareReadsNoMoreThanItsRouteMay(t *testing.T) {
	r := serve(t, Hooks{Outer: around(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		n, err := io.Copy(io.Discard, r.Body)
		say(w, fmt.Sprintf("%d %T", n, err))
	})})
	const limit = 16 << 20
	body := strings.Repeat("x", limit+1)
	r.another().expect(request("POST /api/raw/", body), 200, fmt.Sprint(limit, " *http.MaxBytesError"))
	r.another().expect(request("POST /api/nothing", body), 200, fmt.Sprint(limit, " *http.MaxBytesError"))
	r.another().expect(request("POST /api/plain", body), 200, fmt.Sprint(limit+1, " <nil>"))
}

func TestARefusalNeitherInvitesTheBodyNorRunsTheRoute(t *testing.T) {
	r := serve(t, Hooks{Outer: around(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		http.Error(w, "no", http.StatusForbidden)
	})})
	r.expect(request("POST /api/raw/", "ignored"), 403, "no")
	r.expect(request("GET /api/nothing", ""), 403, "no")
	r.expect("POST /api/orders/1 HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\nExpect: 100-continue\r\n\r\n", 403, "no")
}

func TestMaxBody(t *testing.T) {
	r := serve(t, Hooks{Plain: func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		say(w, fmt.Sprintf("%d %T", len(body), err))
	}})
	fits, over := "{}"+strings.Repeat(" ", 30), "{}"+strings.Repeat(" ", 31)
	for _, frame := range []func(line, body string) string{chunked, func(line, body string) string { return request(line, body) }} {
		r.expect(frame("POST /api/small/1", fits), 200, "")
		r.another().expect(frame("POST /api/small/1", over), 413, `{"error"`)
		for _, line := range []string{"POST /api/plain/small", "POST /bare/small"} {
			r.expect(frame(line, fits), 200, "32 <nil>")
			r.another().expect(frame(line, over), 200, "32 *http.MaxBytesError")
		}
	}
	r.expect("POST /api/raw/ HTTP/1.1\r\nHost: a\r\nContent-Length: 20000000\r\n\r\n", 413, "")
}

func TestAContextThatIsNotTheRequestsIsExplained(t *testing.T) {
	r := serve(t, Hooks{Outer: around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(w, r.WithContext(context.Background()))
	})})
	r.expect(request("GET /api/raw/", ""), 500, "")
	r.log.Await(t, "replaced the request's context")
}
