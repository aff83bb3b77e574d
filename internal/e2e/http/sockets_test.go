package http_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/http/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/http1"
)

func newClient(t *testing.T) *http.Client {
	transport := &http.Transport{ExpectContinueTimeout: testkit.Patience}
	t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport, Timeout: testkit.Patience}
}

// fetch returns the status, the body and the trailer Sum.
func fetch(c *http.Client, r *http.Request) (string, error) {
	response, err := c.Do(r)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(content), response.Trailer.Get("Sum")), err
}

func TestNetHTTPClients(t *testing.T) {
	testkit.NoLeaks(t)
	s, client := listen(t, new(fixture.Hooks)), newClient(t)
	var clients sync.WaitGroup
	for i, path := range []string{"/echo", "/echo", "/later", "/later", "/blocking/echo"} {
		clients.Go(func() {
			for round := range 12 {
				text := fmt.Sprint(i, round, xs([]int{0, 60 << 10, 1 << 20}[round%3]))
				r, _ := http.NewRequest("POST", "http://"+s.WebAddr().String()+path, strings.NewReader(text))
				if round&1 != 0 {
					r.ContentLength = -1
				}
				if round >= 6 {
					r.Header.Set("Expect", "100-continue")
				}
				if got, err := fetch(client, r); err != nil || got != "200 "+text {
					t.Errorf("%s, round %d: %.40q, %v", path, round, got, err)
				}
			}
		})
	}
	clients.Wait()
}

func TestNetHTTPReadsAStream(t *testing.T) {
	s := listen(t, &fixture.Hooks{Route: func(c fixture.Conn, r http1.Request) error {
		_ = c.Write(part(http1.First, "a", "Trailer", "Sum"))
		if r.Query("fail") != nil {
			return errors.New("the disk failed")
		}
		return c.Write(part(http1.Last, "b", "Sum", "!"))
	}})
	for query, want := range map[string]string{"": "200 ab! <nil>", "?fail": "200 a unexpected EOF"} {
		r, _ := http.NewRequest("GET", "http://"+s.WebAddr().String()+"/hook"+query, nil)
		got, err := fetch(newClient(t), r)
		equal(t, "the stream", fmt.Sprint(got, " ", err), want)
	}
}

func TestADownloadLargerThanTheWriteBuffer(t *testing.T) {
	const size = 48 << 20
	hooks := new(fixture.Hooks)
	download(hooks, size>>10)
	response, err := newClient(t).Get("http://" + listen(t, hooks).WebAddr().String() + "/hook")
	testkit.Must(t, err)
	defer func() { _ = response.Body.Close() }()
	n, err := io.Copy(io.Discard, response.Body)
	testkit.Must(t, err)
	equal(t, "bytes", n, size)
}

func TestPipeliningAndHalfCloseOnASocket(t *testing.T) {
	hooks := new(fixture.Hooks)
	awaits(hooks)
	c := testkit.Dial(t, listen(t, hooks).WebAddr())
	c.Send(strings.Repeat(strings.ReplaceAll(mixed, "Guard: await", "Guard: body"), 20))
	c.CloseWrite()
	in := bufio.NewReader(c)
	for range 20 {
		for _, want := range mixedAnswers {
			expectResponse(t, in, strings.TrimSuffix(want, "|User: ann"))
		}
	}
	_, err := in.ReadByte()
	equal(t, "the end", err, io.EOF)
}

// A client that sends everything before it reads must still find the response.
func TestNoResetDestroysARefusal(t *testing.T) {
	s, data := listen(t, new(fixture.Hooks)), xs(4<<20)
	for want, input := range map[string]string{
		"401": post("/echo", data, "Guard: refuse"),
		"404": request("POST /none", chunked) + chunks(data),
		"413": request("POST /echo", sized(1<<30)) + data,
		"431": request("GET /hello", "A: "+data),
		"400": withChunks("z\r\n" + data),
	} {
		c := testkit.Dial(t, s.WebAddr())
		c.Send(input)
		c.CloseWrite()
		expectResponse(t, bufio.NewReader(strings.NewReader(c.Rest())), want+"|close")
	}
}
