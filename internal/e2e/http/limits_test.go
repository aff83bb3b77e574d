package http_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

func xs(n int) string { return strings.Repeat("x", n) }

// headOf returns a request of n bytes.
func headOf(n int) string {
	return request("GET /hello", "A: "+xs(n-len(request("GET /hello", "A: "))))
}

// TestSizeLimits has a body that is refused for being mostly framing. This one is not.
func TestChunksOfOneByteEach_Slow(t *testing.T) {
	simulate(t, func(w world) {
		c := w.web()
		c.Send(withChunks(strings.Repeat("1\r\nx\r\n", 20000) + chunks()))
		c.gets("200 " + xs(20000))
		c.goesOn()
		w.logged("")
	})
}

func TestSizeLimits(t *testing.T) {
	trailersOf := func(n int) string { return withChunks("0\r\nA: " + xs(n-len("A: \r\n\r\n")) + "\r\n\r\n") }
	type size struct {
		dial        func(world) client
		input, want string
	}
	web, tight := world.web, world.tight
	cramped := func(w world) client { return client{w.DialTo(w.Server.CrampedAddr()), w.t} }
	each(t, map[string]size{
		"head at the limit":      {tight, headOf(256), "200"},
		"head over":              {tight, headOf(257), "431|close"},
		"head at the default":    {web, headOf(64 << 10), "200"},
		"head over the default":  {web, headOf(64<<10 + 1), "431|close"},
		"head over the buffer":   {cramped, "GET /" + xs(2000), "431|close"},
		"body over the buffer":   {cramped, request("POST /", sized(3000)) + xs(2000), "413|close"},
		"endless fields":         {tight, "GET / HTTP/1.1\r\n" + strings.Repeat("A: b\r\n", 40), "431|close"},
		"endless target":         {tight, "GET /" + xs(251), "414|close"},
		"body at the limit":      {tight, post("/", xs(1000)), "200 " + xs(1000)},
		"body over, and skipped": {tight, post("/", xs(1001)), "413"},
		"body at the default":    {web, post("/echo", xs(16<<20)), "200 " + xs(16<<20)},
		"body over the default":  {web, request("POST /echo", sized(16<<20+1)), "413|close"},
		"body of 10^17":          {web, request("POST /echo", "Content-Length: 100000000000000000"), "413|close"},
		"body over, with Expect": {tight, request("POST /", sized(1001), expect100), "413|close"},
		"chunks at the limit":    {tight, withChunks(chunks(xs(999), "x")), "200 " + xs(1000)},
		"chunks over":            {tight, withChunks(chunks(xs(999), "xx")), "413|close"},
		"chunk of 2^62":          {web, withChunks("4000000000000000\r\nx"), "413|close"},
		"trailers at the limit":  {tight, trailersOf(256), "200"},
		"trailers over":          {tight, trailersOf(257), "431|close"},
		"endless extension":      {web, withChunks("1;" + xs(4094)), "400|close"},
		"mostly extensions":      {web, withChunks(strings.Repeat("1;"+xs(4000)+"\r\nx\r\n", 5)), "400|close"},
	}, func(w world, s size) {
		c := s.dial(w)
		c.Send(s.input)
		if c.gets(s.want); strings.HasSuffix(s.want, "|close") {
			c.ExpectEOF()
		} else {
			c.goesOn()
		}
		w.logged("")
	})
}

// after checks that nothing happens until d has passed.
func (w world) after(d time.Duration, c client) {
	w.t.Helper()
	w.Advance(d - time.Millisecond)
	c.waits()
	w.Advance(time.Millisecond)
}

func TestDeadlines(t *testing.T) {
	type wait struct {
		input        string
		first, last  []string // responses, before the wait and after it
		tight, usual time.Duration
	}
	timeout := []string{"408|close"}
	each(t, map[string]wait{
		"silence":                {"", nil, nil, 2 * time.Second, 10 * time.Second},
		"idle":                   {getHello, []string{"200"}, nil, 5 * time.Second, 2 * time.Minute},
		"head":                   {"GET /hello HTTP/1.1\r\nHo", nil, timeout, 2 * time.Second, 10 * time.Second},
		"second head":            {getHello + "G", []string{"200"}, timeout, 2 * time.Second, 10 * time.Second},
		"small body":             {request("POST /echo", sized(9)) + "abc", nil, timeout, 3 * time.Second, 30 * time.Second},
		"chunked body":           {withChunks("3\r\nabc"), nil, timeout, 3 * time.Second, 30 * time.Second},
		"trailers":               {withChunks("0\r\nA: b\r\n"), nil, timeout, 3 * time.Second, 30 * time.Second},
		"invited body":           {request("POST /echo", sized(9), expect100), []string{"100"}, timeout, 3 * time.Second, 30 * time.Second},
		"skipped body":           {request("POST /echo", sized(100<<10), "Guard: refuse"), []string{"401"}, nil, 0, 30 * time.Second},
		"skipped, over max_body": {request("POST /echo", sized(100<<10)), []string{"413"}, nil, 3 * time.Second, 0},
	}, func(w world, x wait) {
		for limit, dial := range map[time.Duration]func() client{x.tight: w.tight, x.usual: w.web} {
			if limit == 0 {
				continue
			}
			c := dial()
			c.Send(x.input)
			c.gets(x.first...)
			w.after(limit, c)
			c.ends(x.last...)
		}
		w.logged("")
	})
}

func TestDrippingEarnsNoTime(t *testing.T) {
	type drip struct {
		start, drop string
		limit       time.Duration
		want        []string
	}
	each(t, map[string]drip{
		"head":        {"GET / HTTP/1.1\r\n", "A: b\r\n", 2 * time.Second, []string{"408|close"}},
		"small body":  {request("POST /", sized(900)), "x", 3 * time.Second, []string{"408|close"}},
		"chunks":      {withChunks(""), "1\r\nx\r\n", 3 * time.Second, []string{"408|close"}},
		"empty lines": {"\r", "\n\r", 2 * time.Second, nil},
	}, func(w world, d drip) {
		c := w.tight()
		c.Send(d.start)
		for range 10 {
			c.Trickle(d.drop)
			w.after(d.limit/10, c)
		}
		c.ends(d.want...)
	})
}

func TestEachStrideOfABodyEarnsTime(t *testing.T) {
	each(t, map[string]int{"with its head": 4, "pending": 8}, func(w world, strides int) {
		c := w.web()
		c.Send(request("POST /echo", sized(strides*16<<10)))
		for range strides {
			w.Advance(29 * time.Second)
			c.Send(xs(16 << 10))
		}
		c.gets("200 " + xs(strides*16<<10))
	})
}

func TestIdleTimeRunsFromTheLastResponse(t *testing.T) {
	simulate(t, func(w world) {
		c := w.tight()
		for range 3 {
			c.goesOn()
			w.Advance(4 * time.Second)
		}
		c.Send("GET / HTTP/1.1\r\n") // and the header's from its first byte
		w.Advance(1999 * time.Millisecond)
		c.Send("Host: h\r\n\r\n")
		c.gets("200")
		w.after(5*time.Second, c)
		c.ends()
	})
}

func TestIdleTimeRunsFromWhenTheResponseHasLeft(t *testing.T) {
	simulate(t, func(w world) {
		c := w.web()
		c.Stall()
		c.Send(post("/echo", xs(100<<10)))
		w.Advance(119 * time.Second)
		c.Unstall()
		c.gets("200")
		w.after(2*time.Minute, c)
		c.ends()
	})
}

func TestAHandlerHasNoDeadline(t *testing.T) {
	simulate(t, func(w world) {
		c, write := w.web(), w.defers()
		c.Send(request("GET /hook") + "GET /hel")
		w.Advance(time.Hour)
		write(body("late"))
		c.gets("200 late")
		w.after(10*time.Second, c)
		c.ends("408|close")
	})
}

func TestAPeerThatIsGoneIsNotWaitedFor(t *testing.T) {
	each(t, map[string]func(client, func(http1.Response)){
		"half-closed": func(c client, _ func(http1.Response)) { c.CloseWrite() },
		"not reading": func(c client, write func(http1.Response)) { c.Stall(); write(part(http1.First, xs(100<<10))) },
	}, func(w world, leave func(client, func(http1.Response))) {
		var cause error
		w.Close = func(err error) { cause = err }
		c, write := w.web(), w.defers()
		c.Send(request("GET /hook"))
		w.Advance(time.Minute)
		leave(c, write)
		w.after(2*time.Minute, c)
		if !c.Aborted() || !errors.Is(cause, loop.ErrIdle) {
			w.t.Errorf("aborted: %v, cause: %v", c.Aborted(), cause)
		}
	})
}
