package looptest_test

import (
	"testing"
	"testing/synctest"

	"github.com/loopgen/loopgen/examples/echo/handler"
	"github.com/loopgen/loopgen/generated/echo"
	"github.com/loopgen/loopgen/runtime/looptest"
)

// These need a *testing.T: in a test file, they are TestServer and TestHandler.
func Example() {}

func testServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := looptest.Start(t, echo.New, echo.Config{}).Dial()
		c.Send("hel")
		c.Expect("")
		c.Send("lo\n")
		c.Expect("hello\n")
		c.CloseWrite()
		c.ExpectEOF()
	})
}

func testHandler(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := looptest.Handler(t, handler.Echo{})
		h.Send([]byte("hello"))
		h.Expect([]byte("hello"))
	})
}
