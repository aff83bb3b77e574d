package nethttp_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"log"
	"mime"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
)

func TestFileServer(t *testing.T) {
	dir := t.TempDir()
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "digits"), []byte(long), 0o600))
	files := http.FileServer(http.Dir(dir))
	r := serve(t, files.ServeHTTP)
	theirs := httptest.NewServer(files)
	defer theirs.Close()
	for _, method := range []string{"GET", "HEAD"} {
		for _, path := range []string{"/", "/digits", "/digits/", "/missing"} {
			if got, want := observe(t, r.client, method, r.url(path)), observe(t, r.client, method, theirs.URL+path); got != want {
				t.Errorf("%s %s: got\n%s\nwant\n%s", method, path, got, want)
			}
		}
	}

	whole := r.do("GET", "/digits", nil)
	expect(t, whole, 200, long)
	expect(t, r.do("GET", "/digits", nil, "If-Modified-Since", whole.Header.Get("Last-Modified")), 304, "")
	expect(t, r.do("GET", "/digits", nil, "Range", "bytes=3-100002"), 206, long[3:100003])
	expect(t, r.do("GET", "/digits", nil, "Range", "bytes=200000-"), 416, "invalid range: failed to overlap\n")

	ranges := r.do("GET", "/digits", nil, "Range", "bytes=1-2,-50001")
	_, params, err := mime.ParseMediaType(ranges.Header.Get("Content-Type"))
	testkit.Must(t, err)
	parts := multipart.NewReader(ranges.Body, params["boundary"])
	for _, want := range []string{"12", long[len(long)-50001:]} {
		part, err := parts.NextPart()
		testkit.Must(t, err)
		if got, err := io.ReadAll(part); err != nil || string(got) != want {
			t.Errorf("a range is %.20q (%d bytes, error %v)", got, len(got), err)
		}
	}
}

func TestReverseProxy(t *testing.T) {
	testkit.NoLeaks(t)
	abandoned := make(chan struct{})
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/echo":
			body, _ := io.ReadAll(r.Body)
			say(w, r.Header.Get("X-Forwarded-For")+" "+string(body))
		case "/endless":
			flush(w)
			<-r.Context().Done()
			close(abandoned)
		default:
			_ = scripts[r.URL.Path[1:]](w, r)
		}
	}))
	defer upstream.Close()
	target, err := url.Parse(upstream.URL)
	testkit.Must(t, err)
	proxy := &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(target); r.SetXForwarded() },
		Transport: upstream.Client().Transport,
		ErrorLog:  log.New(io.Discard, "", 0),
	}
	r := serve(t, proxy.ServeHTTP)
	theirs := httptest.NewServer(proxy)
	defer theirs.Close()

	for _, name := range []string{"text", "long", "length, long", "trailers", "late prefix", "early hints", "204", "abort"} {
		if got, want := observe(t, r.client, "GET", r.url("/"+name)), observe(t, r.client, "GET", theirs.URL+"/"+name); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, want)
		}
	}
	expect(t, r.do("POST", "/echo", strings.NewReader(long)), 200, "127.0.0.1 "+long)
	expect(t, r.do("POST", "/echo", io.MultiReader(strings.NewReader(long))), 200, "127.0.0.1 "+long)
	if seen := observe(t, r.client, "GET", r.url("/abort, flushed")); strings.Contains(seen, "cut false") {
		t.Errorf("what the upstream cut short passed for whole: %s", seen)
	}
	_ = r.do("GET", "/endless", nil).Body.Close()
	testkit.Receive(t, "the upstream to lose its client", abandoned)
}

func TestMultipartUpload(t *testing.T) {
	spool := t.TempDir()
	t.Setenv("TMPDIR", spool)
	spooled := func() int {
		files, _ := os.ReadDir(spool)
		return len(files)
	}
	r := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_ = r.ParseMultipartForm(1000)
		if file, header, err := r.FormFile("file"); err == nil {
			defer func() { _ = file.Close() }()
			say(w, fmt.Sprintln(r.FormValue("title"), header.Filename, spooled()))
			_, _ = io.Copy(w, file)
		}
	})
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	testkit.Must(t, form.WriteField("title", "digits"))
	file, err := form.CreateFormFile("file", "d.txt")
	testkit.Must(t, err)
	say(file, long)
	testkit.Must(t, form.Close())

	expect(t, r.do("POST", "/", &body, "Content-Type", form.FormDataContentType(), "Expect", "100-continue"), 200, "digits d.txt 1\n"+long)
	if n := spooled(); n > 0 {
		t.Errorf("%d temporary files are left", n)
	}
}

func TestServerSentEvents(t *testing.T) {
	events := make(chan string)
	r := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for http.NewResponseController(w).Flush() == nil {
			select {
			case e := <-events:
				say(w, "data: "+e+"\n\n")
			case <-r.Context().Done():
				return
			}
		}
	})
	response := r.do("GET", "/", nil)
	for _, e := range []string{"one", long, "three"} {
		events <- e
		want := "data: " + e + "\n\n"
		got := make([]byte, len(want))
		if _, err := io.ReadFull(response.Body, got); err != nil || string(got) != want {
			t.Fatalf("read %.20q, error %v", got, err)
		}
	}
}

func TestFullDuplex(t *testing.T) {
	r := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if http.NewResponseController(w).EnableFullDuplex() != nil {
			return
		}
		flush(w)
		for lines := bufio.NewScanner(r.Body); lines.Scan(); flush(w) {
			say(w, strings.ToUpper(lines.Text())+"\n")
		}
	})
	p := dial(t, r.PlainAddr(), post("/", "Transfer-Encoding: chunked"))
	response := p.response()
	for _, line := range []string{"a\n", "b\n"} {
		p.Send("2\r\n" + line + "\r\n")
		got := make([]byte, 2)
		if _, err := io.ReadFull(response.Body, got); err != nil || string(got) != strings.ToUpper(line) {
			t.Fatalf("read %q, error %v", got, err)
		}
	}
	p.Send("0\r\n\r\n" + get("/loop"))
	expect(t, response, 200, "")
	expect(t, p.response(), 200, "on the loop")
}

// Clients that come, go and overlap must each get their own bytes.
func TestManyClients(t *testing.T) {
	r := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		say(w, string(body))
	})
	var clients sync.WaitGroup
	for i := range 8 {
		clients.Go(func() {
			for j := range 50 {
				want := long[i : i+(j*j*79+i)%len(long)/2]
				response, err := r.client.Post(r.url("/"), "", strings.NewReader(want))
				if err != nil {
					t.Error(err)
					return
				}
				if j%7 != 0 { // the others hang up
					if got, err := io.ReadAll(response.Body); err != nil || string(got) != want {
						t.Errorf("read %d bytes of %d, error %v", len(got), len(want), err)
					}
				}
				_ = response.Body.Close()
			}
		})
	}
	clients.Wait()
}
