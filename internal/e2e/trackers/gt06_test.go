package trackers_test

import (
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/trackers/gt06"
	"github.com/loopgen/loopgen/internal/e2e/trackers/server"
	"github.com/loopgen/loopgen/internal/testkit/codectest"
)

var (
	reports = codectest.NewDirection(new(gt06.ClientCodec).Encode, gt06.Codec{}, gt06.MaxFrame)
	acks    = codectest.NewDirection(new(gt06.Codec).Encode, gt06.ClientCodec{}, gt06.MaxFrame)
)

// The worked examples of the protocol's manual.
var (
	loginFrame     = hex("7878 0d 01 0123456789012345 0001 8cdd 0d0a")
	loginAck       = hex("7878 05 01 0001 d9dc 0d0a")
	locationFrame  = hex("7878 1f 12 0b081d112e10 cf 027ac7eb 0c465849 00 148f 01cc 00 287d 001fb8 0003 8081 0d0a")
	heartbeatFrame = hex("7878 0a 13 44 01 04 0001 0005 0845 0d0a")
	heartbeatAck   = hex("7878 05 13 0005 afd5 0d0a")

	login    = gt06.Report{Magic: 0x7878, Protocol: 0x01, Serial: 1, Body: gt06.Login{Imei: 123456789012345}.ReportBody()}
	location = gt06.Report{Magic: 0x7878, Protocol: 0x12, Serial: 3, Body: gt06.Location{
		Time:      gt06.Time{Year: 11, Month: 8, Day: 29, Hour: 17, Minute: 46, Second: 16},
		GpsLength: 12, Satellites: 15, Latitude: 41601003, Longitude: 205936713, Fixed: true, North: true, Course: 143,
		Cell: gt06.Cell{Country: 460, Area: 0x287d, ID: 0x1fb8},
	}.ReportBody()}
	heartbeat = gt06.Report{Magic: 0x7878, Protocol: 0x13, Serial: 5, Body: gt06.Heartbeat{
		Tracking: true, Charging: true, Voltage: 1, Signal: 4, Language: 1,
	}.ReportBody()}
)

// crcITU goes bit by bit, unlike the runtime's.
func crcITU(s string) string {
	crc := 0xffff
	for _, b := range []byte(s) {
		crc ^= int(b)
		for range 8 {
			crc = crc>>1 ^ crc&1*0x8408
		}
	}
	return word(^crc)
}

// short and long make a frame of a protocol number, a body and a serial number.
func short(content string) string { return gt06Frame("\x78\x78", word(len(content) + 2)[1:]+content) }
func long(content string) string  { return gt06Frame("\x79\x79", word(len(content)+2)+content) }

func gt06Frame(magic, summed string) string { return magic + summed + crcITU(summed) + "\r\n" }

func other(magic uint16, body string) gt06.Report {
	return gt06.Report{Magic: magic, Protocol: 0x94, Serial: 9, Body: gt06.ReportBody{Case: gt06.ReportBodyDefault, Default: []byte(body)}}
}

func TestGT06Examples(t *testing.T) {
	reports.Same(t, loginFrame, login)
	reports.Same(t, locationFrame, location)
	reports.Same(t, heartbeatFrame, heartbeat)
	acks.Same(t, loginAck, gt06.Ack{Protocol: 0x01, Serial: 1})
	acks.Same(t, heartbeatAck, gt06.Ack{Protocol: 0x13, Serial: 5})
}

func TestGT06WidthOfTheLength(t *testing.T) {
	reports.Same(t, long("\x94a\x00\x09"), other(0x7979, "a"))
	for size, frame := range map[int]func(string) string{250: short, 251: long} {
		body := strings.Repeat("a", size)
		for _, magic := range []uint16{0, 0x7878} {
			if got, err := other(magic, body).MarshalBinary(); err != nil || string(got) != frame("\x94"+body+"\x00\x09") {
				t.Errorf("%d bytes with the magic %#x gave % x, %v", size, magic, got, err)
			}
		}
	}
}

func gt06Stream() *stream { return &stream{listener: (*server.Server).Gt06Addr} }

func TestGT06Garbage(t *testing.T) {
	badBCD := short(hex("01 012345678901234f 0001"))
	for name, test := range map[string]struct {
		garbage string
		waits   bool // it claims more bytes than follow it
	}{
		"text":                     {garbage: "AT+CIPSEND\r\n"},
		"half a magic":             {garbage: "\x79"},
		"the magic's first byte":   {garbage: "\x78", waits: true},
		"the magic":                {garbage: "\x78\x78", waits: true},
		"a length of nothing":      {garbage: "\x78\x78\x00"},
		"a length over max_frame":  {garbage: "\x79\x79\xff\xff"},
		"a length past the end":    {garbage: "\x79\x79\x03\x00", waits: true},
		"a length up to a trailer": {garbage: "\x78\x78\x11\x94", waits: true},
		"a cut frame":              {garbage: loginFrame[:9]},
		"a bad checksum":           {garbage: strings.Replace(loginFrame, "\x8c\xdd", "\x8c\xde", 1)},
		"a bad trailer":            {garbage: strings.Replace(loginFrame, "\r\n", "\r\r", 1)},
		"a bad body and checksum":  {garbage: strings.Replace(loginFrame, "\x45\x00", "\x4f\x00", 1)},
		"a bad body and trailer":   {garbage: badBCD[:len(badBCD)-1] + "?"},
	} {
		t.Run(name, func(t *testing.T) {
			s := gt06Stream()
			s.garbage(test.garbage)
			s.frame(loginFrame, login, loginAck)
			s.garbage(test.garbage)
			s.frame(locationFrame, location, "")
			s.frame(long("\x94"+loginFrame+"\x00\x09"), other(0x7979, loginFrame), "")
			s.garbage(test.garbage + test.garbage)
			s.frame(heartbeatFrame, heartbeat, heartbeatAck)
			s.garbage(test.garbage)
			s.overSocket(t, !test.waits).Await(t, "Report")
			s.inEverySplit(t)
		})
	}
}

func TestGT06ManyFalseStarts(t *testing.T) {
	for _, garbage := range []string{strings.Repeat("\x78", 5000), strings.Repeat("\x79\x79\x03\xf0", 1000)} {
		s := gt06Stream()
		s.garbage(garbage)
		for range 100 {
			s.frame(loginFrame, login, loginAck)
		}
		s.overSocket(t, true)
	}
}

// A flood of false starts is skipped in strides, which must end with its datagram.
func TestGT06FloodCostsTheNextDatagramNothing(t *testing.T) {
	var c gt06.Codec
	messages := func(datagram string) (count int) {
		for in := []byte(datagram); len(in) > 0; {
			_, n, err := c.Decode(in, true)
			if in = in[n:]; err == nil {
				count++
			}
		}
		return count
	}
	const falseStart = "\x78\x78\xfa\r\n" // among others, it has a trailer too
	messages(strings.Repeat(falseStart, 10_000))
	if got := messages(strings.Repeat(falseStart, 100) + strings.Repeat(loginFrame, 10)); got != 10 {
		t.Errorf("got %d messages of 10", got)
	}
}

func TestGT06BadBodies(t *testing.T) {
	s := gt06Stream()
	s.frame(short(hex("01 012345678901234f 0001")), "Login.imei at byte 4: expected a number in BCD, but found 0x012345678901234f", "")
	s.frame(short(hex("13 44 07 04 0001 0005")), "Heartbeat.voltage at byte 5: expected 0 to 6, but found 7", "")
	s.frame(short(hex("13 44 01 0005")), "Heartbeat.signal at byte 6: expected 1 byte, but found 0 bytes", "")
	s.frame(loginFrame, login, loginAck)
	s.overSocket(t, true)
	s.inEverySplit(t)
}

func TestGT06RandomDamage(t *testing.T) {
	for seed := range uint64(10) {
		r, s := codectest.Random(seed), gt06Stream()
		for serial := range 200 {
			s.garbage(string(codectest.Bytes(r, r.IntN(8), "\x78\x78\x79\x79\x00\x01\x05\x13\r\n\xff")))
			s.garbage(damaged(r, locationFrame) + "\x00")
			m := heartbeat
			m.Serial = uint16(serial)
			s.frame(short(hex("13 44 01 04 0001")+word(serial)), m, short("\x13"+word(serial)))
		}
		s.overSocket(t, false)
		reports.Check(t, []byte(s.sent), seed)
	}
}

func FuzzGT06(f *testing.F) {
	seeds := []string{loginFrame, loginAck, locationFrame, heartbeatFrame, long("\x94a\x00\x09"), loginFrame[3:14], locationFrame[3:32], heartbeatFrame[3:11]}
	codectest.Fuzz(f, seeds, func(content string) string { return short(content) + long(content) }, reports, acks)
}
