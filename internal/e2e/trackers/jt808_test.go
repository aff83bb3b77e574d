package trackers_test

import (
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/trackers/jt808"
	"github.com/loopgen/loopgen/internal/e2e/trackers/server"
	"github.com/loopgen/loopgen/internal/testkit/codectest"
)

var (
	// Escapes can double a frame, and it has a delimiter before it.
	fromTerminal = codectest.NewDirection(new(jt808.ClientCodec).Encode, jt808.Codec{}, 2*jt808.MaxFrame+1)
	fromPlatform = codectest.NewDirection(new(jt808.Codec).Encode, jt808.ClientCodec{}, 2*jt808.MaxFrame+1)

	escaper = strings.NewReplacer("\x7e", "\x7d\x02", "\x7d", "\x7d\x01")
)

const phone = 13912345678

// delimited adds the checksum, the escapes and the delimiters to a header and a body.
func delimited(content string) string {
	var sum byte
	for _, b := range []byte(content) {
		sum ^= b
	}
	return "\x7e" + escaper.Replace(content+string([]byte{sum})) + "\x7e"
}

func header(id, attributes, serial int) string {
	return word(id) + word(attributes) + hex("013912345678") + word(serial)
}

func whole(id, serial int, body string) string {
	return delimited(header(id, len(body), serial) + body)
}

func terminal(id, serial int, body jt808.TerminalBody) jt808.Terminal {
	return jt808.Terminal{ID: uint16(id), Phone: phone, Serial: uint16(serial), Body: body}
}

// answered adds a frame that gets the general reply.
func (s *stream) answered(frame string, entry any, id, serial int, result string) {
	s.frame(frame, entry, whole(0x8001, s.replied, word(serial)+word(id)+result))
}

func (s *stream) accepted(frame string, m jt808.Terminal) {
	s.answered(frame, m, int(m.ID), int(m.Serial), "\x00")
}

var (
	plate        = "\xd4\xc1B12345" // in GBK, and so not UTF-8
	registerBody = hex("002c 012c") + "MAKER" + "T-1" + strings.Repeat("\x00", 17) + "A12\x00\x00\x00\x00" + "\x01" + plate
	register     = terminal(0x0100, 1, jt808.Register{
		Province: 44, City: 300, Maker: []byte("MAKER"), Model: []byte("T-1"), Device: []byte("A12"), PlateColor: 1, Plate: []byte(plate),
	}.TerminalBody())

	fix          = hex("00000001 00000003 01580b40 06cb8080 007e 027d 0167 240229235958")
	positionBody = fix + hex("01 04 00007d7e  e1 02 beef  31 01 09")
	position     = terminal(0x0200, 0x7e7d, jt808.Location{
		Alarms: 1, Status: 3, Latitude: 0x01580b40, Longitude: 0x06cb8080, Altitude: 126, Speed: 637, Direction: 359, Time: 240229235958,
		Extras: []jt808.Extra{
			{ID: 0x01, Value: jt808.Mileage{Hectometres: 0x7d7e}.ExtraValue()},
			{ID: 0xe1, Value: jt808.ExtraValue{Case: jt808.ExtraValueDefault, Default: []byte{0xbe, 0xef}}},
			{ID: 0x31, Value: jt808.Satellites{Count: 9}.ExtraValue()},
		},
	}.TerminalBody())

	partContent = header(0x0200, 0x2000|5, 4) + hex("0002 0001") + fix[:5]
	part        = jt808.Terminal{ID: 0x0200, Split: true, Phone: phone, Serial: 4, Part: jt808.Part{Total: 2, Number: 1}, Fragment: []byte(fix[:5])}
)

func beat(serial int) (string, jt808.Terminal) {
	return whole(0x0002, serial, ""), terminal(0x0002, serial, jt808.Heartbeat{}.TerminalBody())
}

func unknown(body string) jt808.Terminal {
	return terminal(0x0900, 2, jt808.TerminalBody{Case: jt808.TerminalBodyDefault, Default: []byte(body)})
}

func TestJT808Messages(t *testing.T) {
	fromTerminal.Same(t, whole(0x0100, 1, registerBody), register)
	fromTerminal.Same(t, whole(0x0200, 0x7e7d, positionBody), position)
	fromTerminal.Same(t, delimited(partContent), part)
	// The body is the standard's example of escapes.
	fromTerminal.Same(t, hex("7e 0900 0005 013912345678 0002 30 7d02 08 7d01 55 50 7e"), unknown(hex("30 7e 08 7d 55")))
	for serial := range 256 { // the checksum takes every value, and so is escaped too
		frame, m := beat(serial)
		fromTerminal.Same(t, frame, m)
	}
	for body, reply := range map[string]jt808.RegisterReply{
		"\x00\x01\x00key": {Serial: 1, Token: []byte("key")},
		"\x00\x01\x03":    {Serial: 1, Refusal: 3},
	} {
		fromPlatform.Same(t, whole(0x8100, 0, body), jt808.Platform{ID: 0x8100, Phone: phone, Body: reply.PlatformBody()})
	}
}

func TestJT808LengthHasTenBits(t *testing.T) {
	longest := strings.Repeat("\x7e", 1023)
	fromTerminal.Same(t, whole(0x0900, 2, longest), unknown(longest))
	if frame, err := unknown(longest + "a").MarshalBinary(); err == nil || !strings.HasPrefix(err.Error(), "cannot write Terminal.") {
		t.Errorf("a body of 1,024 bytes gave % .20x, %v", frame, err)
	}
}

func jt808Stream() *stream { return &stream{listener: (*server.Server).Jt808Addr} }

func TestJT808Session(t *testing.T) {
	s := jt808Stream()
	s.frame(whole(0x0100, 1, registerBody), register, whole(0x8100, 0, "\x00\x01\x00open~sesame"))
	for _, try := range [][2]string{{"guess", "\x01"}, {"open~sesame", "\x00"}} {
		m := terminal(0x0102, 2, jt808.Authenticate{Token: []byte(try[0])}.TerminalBody())
		s.answered(whole(0x0102, 2, try[0]), m, 0x0102, 2, try[1])
	}
	s.answered(whole(0x0900, 2, "?"), unknown("?"), 0x0900, 2, "\x03")
	s.answered(whole(0x0200, 3, fix+hex("01 02 0000")), "Mileage.hectometres at byte 42: expected 4 bytes, but found 2 bytes", 0x0200, 3, "\x02")
	s.accepted(delimited(partContent), part)
	s.accepted(whole(0x0200, 0x7e7d, positionBody), position)
	s.accepted(beat(5))
	s.overSocket(t, true)
	s.inEverySplit(t)
}

func TestJT808Garbage(t *testing.T) {
	sound := whole(0x0200, 1, fix)
	for name, garbage := range map[string]string{
		"text":                    "AT+CIPSEND\r\n",
		"delimiters":              "\x7e\x7e?\x7e",
		"an escape":               "\x7d",
		"a cut frame":             sound[:20],
		"a frame's tail":          sound[20:],
		"a bad escape":            strings.Replace(sound, "\x7d\x02", "\x7d\x03", 1),
		"a bad checksum":          strings.Replace(sound, "\x58", "\x59", 1),
		"a bad body and checksum": strings.Replace(sound, "\x24\x02", "\x2f\x02", 1),
		"too great a length":      delimited(header(0x0900, 3, 1) + "ab"),
		"too small a length":      delimited(header(0x0900, 1, 1) + "ab"),
		"no end for too long":     "\x7e" + strings.Repeat("a", 2200),
	} {
		t.Run(name, func(t *testing.T) {
			s := jt808Stream()
			s.garbage(garbage)
			s.accepted(whole(0x0200, 0x7e7d, positionBody), position)
			garbage = garbage[:min(len(garbage), 60)] // each byte is another split to try
			s.garbage(garbage)
			s.accepted(beat(1))
			s.accepted(beat(2))
			s.garbage(garbage)
			s.overSocket(t, true).Await(t, "Terminal")
			s.inEverySplit(t)
		})
	}
}

func TestJT808RandomDamage(t *testing.T) {
	sound := whole(0x0900, 2, "a body")
	for seed := range uint64(10) {
		r, s := codectest.Random(seed), jt808Stream()
		for serial := range 200 {
			s.garbage(string(codectest.Bytes(r, r.IntN(8), "\x7e\x7d\x00\x01\x02\xff")))
			s.garbage(damaged(r, sound))
			s.accepted(beat(serial))
		}
		s.overSocket(t, true)
		fromTerminal.Check(t, []byte(s.sent), seed)
	}
}

func FuzzJT808(f *testing.F) {
	var seeds []string
	for _, content := range []string{
		header(0x0100, len(registerBody), 1) + registerBody,
		header(0x0200, len(positionBody), 2) + positionBody,
		header(0x8001, 5, 3) + hex("0001 0002 00"),
		header(0x8100, 6, 4) + "\x00\x01\x00key",
		partContent,
	} {
		seeds = append(seeds, content, delimited(content))
	}
	codectest.Fuzz(f, seeds, delimited, fromTerminal, fromPlatform)
}
