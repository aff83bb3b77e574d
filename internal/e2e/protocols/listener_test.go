package protocols

import (
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/protocols/fixture"
	"github.com/loopgen/loopgen/internal/e2e/protocols/fixture/tables"
	"github.com/loopgen/loopgen/internal/testkit"
)

func TestListener(t *testing.T) {
	c := testkit.Dial(t, start(t, nil).StreamAddr())
	const frame = "\x00\x0c\x00\x07\x01" + "\x01" + "\x02hi\x02\x00\x01\x00\x02"
	c.Send(frame + "\x00\x04\x00\x08\x01\x01" + frame + "\x00\x02")
	c.Expect(frame + "\x00\x0b\x00\x08\x02Row.name" + frame)
	same(t, c.Rest(), "")
}

func TestBlockingRoutesOwnTheirLists(t *testing.T) {
	gate := make(fixture.Gate)
	s := start(t, gate)
	c, expect := dial(t, s)
	member, expectPublished := dial(t, s)
	member.Send(marshal(t, tables.Request{Body: tables.Join{}.RequestBody()}))
	expectPublished(tables.Response{Op: 1, Body: tables.Table{}.ResponseBody()})

	// Each comes in a read of its own, which has ended once its Publish is seen.
	const held = 8
	for n := range uint16(held) {
		c.Send(marshal(t, tables.Request{ID: n, Body: tables.Hold{Rows: rows(n)}.RequestBody()}) +
			"\x00\x03\x00\x63\x09" + marshal(t, echo(100+n)) +
			marshal(t, tables.Request{ID: 200, Body: tables.Publish{Rows: rows(200)}.RequestBody()}))
		expectPublished(table(200))
	}
	close(gate)
	for n := range uint16(held) {
		expect(table(n))
		expect(tables.Response{ID: 0x63, Op: 2, Body: tables.Refusal{Field: "Request.op"}.ResponseBody()})
		expect(table(100 + n))
	}
}

func TestRefSendsACopyOfABorrowedMessage(t *testing.T) {
	s := start(t, nil)
	member, expect := dial(t, s)
	member.Send(marshal(t, tables.Request{Body: tables.Join{}.RequestBody()}))
	expect(tables.Response{Op: 1, Body: tables.Table{}.ResponseBody()})

	var all string
	for n := range uint16(100) {
		all += marshal(t, tables.Request{ID: n, Body: tables.Publish{Rows: rows(n)}.RequestBody()})
	}
	testkit.Dial(t, s.StreamAddr()).Send(all)
	for n := range uint16(100) {
		expect(table(n))
	}
}

func TestDatagrams(t *testing.T) {
	c := testkit.Dial(t, start(t, nil).DatagramsAddr())
	const good, refusal = "P\x00\x00\x00\x01\x00\x05\x09\x00\x02\x00\x03", "P\x00\x00\x00\x02\x00\x01\x00"
	for _, bad := range []string{"P\x00\x00\x00\x02\x00\x01\x0a", "P\x00\x00\x00\x02\x00\x04\x01\x00\x02\x00"} {
		c.Send(good)
		c.Send(bad)
		c.Expect(good + refusal)
	}
	c.Send(good + string(make([]byte, 512))) // over max_frame, so it has no answer
	c.Send(good)
	c.Expect(good)
}
