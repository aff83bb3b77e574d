package http1_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/http1"
)

const (
	urlencoded = "Content-Type: application/x-www-form-urlencoded"
	multipartB = "Content-Type: multipart/form-data; boundary=b"
)

// both reads one request with the codec, and with net/http.
func both(t testing.TB, target, body string, fields ...string) (http1.Request, *http.Request) {
	t.Helper()
	head := slices.Concat([]string{"POST " + target + " HTTP/1.1", "Host: h", fmt.Sprint("Content-Length: ", len(body))}, fields)
	text := strings.Join(head, "\r\n") + "\r\n\r\n" + body
	ours, size, err := new(http1.Codec).Decode([]byte(text), false)
	if err != nil || size != len(text) {
		t.Fatalf("read %d of %d bytes: %v", size, len(text), err)
	}
	theirs, err := http.ReadRequest(bufio.NewReader(strings.NewReader(text)))
	testkit.Must(t, err)
	return ours, theirs
}

func texts(values iter.Seq[[]byte]) (all []string) {
	for value := range values {
		all = append(all, string(value))
	}
	return all
}

func same(t testing.TB, what string, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%.300q:\n got %.200q\nwant %.200q", what, got, want)
	}
}

func TestQueriesAndEncodedFormsAreNetHTTPs(t *testing.T) {
	for _, text := range []string{
		"", "a=1&b=2&a=3", "a&b=&a=", "&&a=1&&", "a=1=2", "a=x+y%20z%2B", "%61=1&a+b=2&a%20b=3", "ids%5B%5D=1&ids[]=2",
		"a=%E2%82%AC&b=%e2%82%ac", "=1&a=2", "A=1&aa=2", "a=https://x.test/?q=1", "a=%00%ff",
	} {
		ours, theirs := both(t, "/?"+text, text, urlencoded+"; charset=UTF-8")
		testkit.Must(t, theirs.ParseForm())
		form, err := ours.Form()
		testkit.Must(t, err)
		for _, name := range []string{"a", "b", "a b", "ids[]", "", "none"} {
			want := theirs.URL.Query()[name]
			same(t, text, texts(ours.QueryValues(name)), want)
			same(t, text, texts(form.Values(name)), theirs.PostForm[name])
			for _, first := range [][]byte{ours.Query(name), form.Value(name)} {
				if (first == nil) != (want == nil) || string(first) != theirs.URL.Query().Get(name) {
					t.Errorf("%q: the first %s is %#v, of %q", text, name, first, want)
				}
			}
		}
	}
}

func TestCookiesAndRepeatedFieldsAreNetHTTPs(t *testing.T) {
	for _, fields := range [][]string{
		nil, {"Cookie:"}, {"Cookie: a=1"}, {"cookie: a=1; b=2;a=3"}, {"Cookie: b=1", "X: y", "COOKIE: a=2"}, {`Cookie: a="x y"; b=""`},
		{"Cookie: ; ;a=;b; "}, {"Cookie: a = 1 ; b=YWJj==; =3"}, {"Cookie: a b=1; [c]=2; a=x,y%20z"},
		{"Cookie: _ga=GA1.2.1.2; __Host-id=eyJh.eyJz.Sfl-_; $Path=/"},
	} {
		ours, theirs := both(t, "/", "", fields...)
		var got, want []string
		for name, value := range ours.Cookies() {
			got = append(got, string(name), string(value))
		}
		for _, c := range theirs.Cookies() {
			want = append(want, c.Name, c.Value)
		}
		same(t, fmt.Sprint(fields), got, want)
		same(t, fmt.Sprint(fields), texts(ours.HeaderValues("cookie")), theirs.Header.Values("Cookie"))
		if c, err := theirs.Cookie("a"); (err != nil) != (ours.Cookie("a") == nil) || err == nil && c.Value != string(ours.Cookie("a")) {
			t.Errorf("%q: a is %q, and for net/http %v", fields, ours.Cookie("a"), c)
		}
	}
}

func TestACookieThatNetHTTPDropsIsKept(t *testing.T) {
	ours, _ := both(t, "/", "", `Cookie: a={"n":"é"}`)
	same(t, "a", []string{string(ours.Cookie("a"))}, []string{`{"n":"é"}`})
}

func sameMultipart(t testing.TB, contentType, body string) {
	t.Helper()
	ours, theirs := both(t, "/", body, contentType)
	testkit.Must(t, theirs.ParseMultipartForm(1<<20))
	form, err := ours.Form()
	if err != nil {
		t.Fatalf("%q: %v", body, err)
	}
	for _, name := range []string{"a", "b", `q"x\`, "é;="} {
		same(t, body, texts(form.Values(name)), theirs.MultipartForm.Value[name])
		var got, want []string
		for f := range form.Files(name) {
			got = append(got, string(f.Name), string(f.ContentType), string(f.Data))
		}
		for _, f := range theirs.MultipartForm.File[name] {
			file, err := f.Open()
			testkit.Must(t, err)
			data, err := io.ReadAll(file)
			testkit.Must(t, err)
			want = append(want, f.Filename, f.Header.Get("Content-Type"), string(data))
		}
		same(t, body, got, want)
		if f, ok := form.File(name); ok != (want != nil) || ok && string(f.Name) != want[0] {
			t.Errorf("%q: the first file is %q", body, f.Name)
		}
	}
	if string(ours.Body()) != body {
		t.Errorf("the body has become %q", ours.Body())
	}
}

func TestMultipartFormsAreNetHTTPs(t *testing.T) {
	const a = `Content-Disposition: form-data; name="a"`
	for _, body := range []string{
		"--b--|", "--b|" + a + "||1|--b--", "--b|" + a + "|||--b--|", "--b|" + a + "||--b--|",
		"preamble|--b \t|" + a + "||1|--b |" + a + "||2|--b--|epilogue",
		"--b\n" + a + "\n\n1\n--b--\n",
		"--b|" + a + "||x|--bb|\n--b\ny|--b--|",
		"--b|Content-Type: text/plain; charset=utf-8|content-disposition: Form-Data; NAME=a||1|--b--|",
		"--b|Content-Disposition: form-data;| name=a||1|--b--|",
		"--b|Content-Disposition: form-data; name=a; filename=\"=?utf-8?B?w6k=?=\"; filename*=utf-8''%C3%A9.txt||1|--b--|",
		"--b|" + a + `; filename=""|Content-Type: application/octet-stream|||--b--|`,
		"--b|" + `Content-Disposition: form-data; filename="../x; name=b"; name="a"|Content-Transfer-Encoding: binary||1|--b--|`,
		"--b||nameless|--b|" + a + "||1|--b--|",
	} {
		sameMultipart(t, multipartB, strings.ReplaceAll(body, "|", "\r\n"))
	}
}

func TestRandomMultipartFormsAreNetHTTPs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for range 500 {
		var body bytes.Buffer
		w := multipart.NewWriter(&body)
		testkit.Must(t, w.SetBoundary(pick("b", "b:b=b", "----WebKitFormBoundary7MA4YWxk")))
		for range 1 + random.IntN(5) {
			create := w.CreateFormField
			if random.IntN(2) == 0 {
				create = func(name string) (io.Writer, error) {
					return w.CreateFormFile(name, pick("x.png", `a "b".txt`, "dir/é"))
				}
			}
			part, err := create(pick("a", "b", `q"x\`, "é;="))
			testkit.Must(t, err)
			for range random.IntN(6) {
				_, err := io.WriteString(part, pick("\r\n", "\n", "\r", "--", "x", "\x00", "\r\n--"+w.Boundary()+"x"))
				testkit.Must(t, err)
			}
		}
		testkit.Must(t, w.Close())
		sameMultipart(t, "Content-Type: "+w.FormDataContentType(), body.String())
	}
}

func TestAFileNameHasNoDirectories(t *testing.T) {
	for sent, want := range map[string]string{`C:\Users\x.txt`: "x.txt", "/etc/passwd": "passwd", "a/..": "_", "/": "_"} {
		r, _ := both(t, "/", "--b\nContent-Disposition: form-data; name=a; filename=\""+sent+"\"\n\n\n--b--", multipartB)
		form, err := r.Form()
		testkit.Must(t, err)
		file, _ := form.File("a")
		same(t, sent, []string{string(file.Name)}, []string{want})
	}
}

func TestABadFormIsRefused(t *testing.T) {
	for _, c := range []struct{ want, body, fields string }{
		{"415 the body must be", "a=1", "X: y"},
		{"415 the body must be", "{}", "Content-Type: application/json"},
		{"415 a form cannot", "a=1", urlencoded + "\r\nContent-Encoding: gzip"},
		{"413 the form has more than 10000", strings.Repeat("a&", 10000) + "a", urlencoded},
		{"413 the form has more than 1000", strings.Repeat("--b\n\n\n", 1001) + "--b--", multipartB},
		{"400 the Content-Type", "--b--", "Content-Type: multipart/form-data"},
		{"400 the form does not end", "--b\n\ncut short", multipartB},
		{"400 the form does not end", "--b\nX: y", multipartB},
		{"400 the form does not end", "--c\n\n\n--c--", multipartB},
		{"400 a part of the form has a malformed", "--b\nno colon\n\n\n--b--", multipartB},
		{"400 a part of the form has a malformed", "--b\nX: y" + strings.Repeat("\n z", 6000) + "\n\n\n--b--", multipartB},
		{"400 a part of the form has a Content-Transfer", "--b\nContent-Transfer-Encoding: base64\n\n\n--b--", multipartB},
	} {
		r, _ := both(t, "/", c.body, c.fields)
		_, err := r.Form()
		if e, ok := errors.AsType[*http1.Error](err); !ok || !strings.HasPrefix(fmt.Sprint(e.Status, " ", e), c.want) {
			t.Errorf("%.50q: got %v, want %s", c.body, err, c.want)
		}
	}
}

func TestTheAccessorsDoNotAllocate(t *testing.T) {
	r, _ := both(t, "/?"+url.QueryEscape("x[]")+"=1&a=1&a=2", "a=1&a=2", urlencoded, "Cookie: b=1; a=1", "A: 1", "A: 2")
	size := 0
	allocs := testing.AllocsPerRun(10, func() {
		form, _ := r.Form()
		size = len(r.Cookie("a")) + len(r.Query("x[]")) + len(form.Value("a"))
		for value := range r.QueryValues("a") {
			size += len(value)
		}
		for value := range r.HeaderValues("a") {
			size += len(value)
		}
	})
	if allocs != 0 || size != 7 {
		t.Errorf("%v allocations for %d bytes", allocs, size)
	}
}

func FuzzMultipart(f *testing.F) {
	f.Add("--b\r\nContent-Disposition: form-data; name=\"a\\\"\"; filename*=utf-8''x\r\n z\r\n\r\n1\r\n--b--")
	f.Fuzz(func(t *testing.T, body string) {
		body = body[:min(len(body), 32<<10)]
		r, _ := both(t, "/", body, multipartB)
		form, _ := r.Form()
		if !strings.Contains(body, string(form.Value("a"))) || string(r.Body()) != body {
			t.Errorf("a is %q, and the body is now %q", form.Value("a"), r.Body())
		}
	})
}

// A lookup skips lines, so it must not be misled by a value or a fold that looks like a field.
func TestFieldsByNameAreNetHTTPs(t *testing.T) {
	names := []string{"A", "a", "B", "Ab", "X-Tag", "x-tag", "X_Tag", "X-Tags", "Content-Type", "1"}
	values := []string{"", "v", " v ", "A: v", ":", "v\r\n A: folded", "v\r\n\tX-Tag:folded", "\tv\t"}
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		var fields []string
		for range random.IntN(6) {
			fields = append(fields, names[random.IntN(len(names))]+":"+values[random.IntN(len(values))])
		}
		ours, theirs := both(t, "/", "A: body", fields...)
		for _, name := range append(names, "", " A", "A:", "A: v", "C") {
			want := theirs.Header.Values(name)
			same(t, fmt.Sprint(name, " of ", fields), texts(ours.HeaderValues(name)), want)
			if first := ours.Header(name); (first == nil) != (want == nil) || string(first) != theirs.Header.Get(name) {
				t.Fatalf("the first %q of %q is %q", name, fields, first)
			}
		}
	}
}
