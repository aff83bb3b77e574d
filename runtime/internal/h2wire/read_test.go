package h2wire

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/http2"
)

func TestRequestsAreCheckedAndMadeLikeThoseOfHTTP1(t *testing.T) {
	const malformed = "RST 1 PROTOCOL_ERROR"
	to := func(method, path string) []string {
		return []string{":method", method, ":scheme", "http", ":path", path, ":authority", "h"}
	}
	for name, c := range map[string]struct {
		fields []string
		want   string
	}{
		"cookies":             {with("cookie", "a=1", "x", " y\tz ", "cookie", "", "cookie", "b=2"), "GET / host=h x=y\tz cookie=a=1; b=2, end"},
		"host alone":          {append(get[:6:6], "host", "h"), "GET / host=h, end"},
		"host twice":          {with("host", "H"), "GET / host=h, end"},
		"te":                  {with("te", "trailers"), "GET / host=h te=trailers, end"},
		"connect":             {[]string{":method", "CONNECT", ":authority", "h:1"}, "CONNECT h:1 host=h:1, end"},
		"options":             {to("OPTIONS", "*"), "OPTIONS * host=h, end"},
		"another host":        {with("host", "other"), "refusal 400, end"},
		"user in authority":   {append(get[:6:6], ":authority", "u@h"), "refusal 400, end"},
		"relative path":       {to("GET", "a"), "refusal 400, end"},
		"absolute target":     {to("GET", "http://other/"), "refusal 400, end"},
		"star":                {to("GET", "*"), "refusal 400, end"},
		"bad escape":          {to("GET", "/%zz"), "refusal 400, end"},
		"space in path":       {to("GET", "/a HTTP/1.1"), "refusal 400, end"},
		"space in query":      {to("GET", "/?a b"), "refusal 400, end"},
		"expectation":         {with("expect", "more"), "refusal 417, end"},
		"large list":          {with("x", strings.Repeat("x", 1000)), "refusal 431, end"},
		"many empty fields":   {with(slices.Repeat([]string{"x", ""}, 30)...), "refusal 431, end"},
		"table bomb":          {with(slices.Repeat([]string{"x", strings.Repeat("x", 4000)}, 10_000)...), "refusal 431, end"},
		"long path":           {to("GET", "/"+strings.Repeat("x", 1000)), "refusal 414, end"},
		"nothing":             {nil, malformed},
		"no method":           {get[2:], malformed},
		"no scheme":           {slices.Concat(get[:2], get[4:]), malformed},
		"no path":             {get[:4], malformed},
		"empty path":          {to("GET", ""), malformed},
		"two paths":           {with(":path", "/"), malformed},
		"status":              {with(":status", "200"), malformed},
		"protocol":            {with(":protocol", "websocket"), malformed},
		"late pseudo":         {append(get[:6:6], "x", "y", ":authority", "h"), malformed},
		"connect with a path": {to("CONNECT", "/"), malformed},
		"connect to nothing":  {[]string{":method", "CONNECT"}, malformed},
		"space in method":     {to("GET /", "/"), malformed},
		"line in path":        {to("GET", "/\r\nx: y"), malformed},
		"tab in path":         {to("GET", "/\t"), malformed},
		"capital":             {with("X", "y"), malformed},
		"colon":               {with("x:y", "z"), malformed},
		"no name":             {with("", "y"), malformed},
		"line in value":       {with("x", "y\r\nz: 1"), malformed},
		"line ends value":     {with("x", "y\n"), malformed},
		"NUL in cookie":       {with("cookie", "a\x00"), malformed},
		"connection":          {with("connection", "close"), malformed},
		"upgrade":             {with("upgrade", "websocket"), malformed},
		"chunked":             {with("transfer-encoding", "chunked"), malformed},
		"other te":            {with("te", "gzip"), malformed},
		"signed length":       {with("content-length", "+0"), malformed},
		"two lengths":         {with("content-length", "1", "content-length", "0"), malformed},
		"missing body":        {with("content-length", "1"), malformed},
	} {
		t.Run(name, func(t *testing.T) {
			p := greet(t, testLimits)
			p.head(1, true, c.fields...)
			p.expect(c.want)
			p.head(3, true, get...) // which needs the table that the first has left
			p.expect("GET / host=h, end")
		})
	}
}

// In each case stream 1 has ended its request, and stream 3 owes 5 bytes.
func TestAMistakeEndsItsStreamOrTheConnection(t *testing.T) {
	const protocol, size, flow = "fatal PROTOCOL_ERROR", "fatal FRAME_SIZE_ERROR", "fatal FLOW_CONTROL_ERROR"
	const zero, one, most, reset3 = "\x00\x00\x00\x00", "\x00\x00\x00\x01", "\x7f\xff\xff\xff", "reset 3, RST 3 PROTOCOL_ERROR"
	type frame struct {
		kind    frameType
		flags   flags
		id      uint32
		payload string
	}
	const whole, trailer = flagEndHeaders | flagEndStream, "\x00\x01x\x01y"
	for name, c := range map[string]struct {
		frames []frame
		want   string
	}{
		"padded data":         {[]frame{{typeData, flagPadded | flagEndStream, 3, "\x02hello.."}}, "data 3 hello, end"},
		"trailers":            {[]frame{{typeData, 0, 3, "hello"}, {typeHeaders, whole, 3, trailer}}, "data 3 hello, trailers x=y, end"},
		"unknown type":        {[]frame{{0x42, 0xff, 9, "x"}}, ""},
		"reserved bit":        {[]frame{{typeData, 0, 3 | 1<<31, "h"}}, "data 3 h"},
		"long body":           {[]frame{{typeData, 0, 3, "hello!"}, {typeData, 0, 3, "more"}, {typeHeaders, whole, 3, trailer}}, reset3},
		"short body":          {[]frame{{typeData, flagEndStream, 3, "hell"}}, reset3},
		"early trailers":      {[]frame{{typeHeaders, whole, 3, trailer}}, reset3},
		"open trailers":       {[]frame{{typeData, 0, 3, "hello"}, {typeHeaders, flagEndHeaders, 3, trailer}}, "data 3 hello, " + reset3},
		"pseudo in trailers":  {[]frame{{typeData, 0, 3, "hello"}, {typeHeaders, whole, 3, "\x82"}}, "data 3 hello, " + reset3},
		"large trailers":      {[]frame{{typeData, 0, 3, "hello"}, {typeHeaders, whole, 3, strings.Repeat(trailer, 30)}}, "data 3 hello, reset 3, RST 3 ENHANCE_YOUR_CALM"},
		"data after the end":  {[]frame{{typeData, 0, 1, "x"}}, "reset 1, RST 1 STREAM_CLOSED"},
		"head after the end":  {[]frame{{typeHeaders, whole, 1, trailer}}, "reset 1, RST 1 STREAM_CLOSED"},
		"data after a reset":  {[]frame{{typeReset, 0, 3, zero}, {typeData, 0, 3, "x"}}, "reset 3, RST 3 STREAM_CLOSED"},
		"zero for a stream":   {[]frame{{typeWindowUpdate, 0, 3, zero}}, reset3},
		"stream overflow":     {[]frame{{typeWindowUpdate, 0, 3, most}}, "reset 3, RST 3 FLOW_CONTROL_ERROR"},
		"own parent":          {[]frame{{typePriority, 0, 3, "\x00\x00\x00\x03\x00"}}, reset3},
		"zero":                {[]frame{{typeWindowUpdate, 0, 0, zero}}, protocol},
		"overflow":            {[]frame{{typeWindowUpdate, 0, 0, most}}, flow},
		"overflow by setting": {[]frame{{typeWindowUpdate, 0, 3, one}, {typeSettings, 0, 0, "\x00\x04" + most}}, flow},
		"large window":        {[]frame{{typeSettings, 0, 0, "\x00\x04\x80\x00\x00\x00"}}, flow},
		"small frames":        {[]frame{{typeSettings, 0, 0, "\x00\x05" + one}}, protocol},
		"push of 2":           {[]frame{{typeSettings, 0, 0, "\x00\x02\x00\x00\x00\x02"}}, protocol},
		"odd settings":        {[]frame{{typeSettings, 0, 0, "x"}}, size},
		"ack with settings":   {[]frame{{typeSettings, flagAck, 0, "\x00\x03" + one}}, size},
		"settings of stream":  {[]frame{{typeSettings, 0, 1, ""}}, protocol},
		"short ping":          {[]frame{{typePing, 0, 0, zero}}, size},
		"ping of a stream":    {[]frame{{typePing, 0, 1, zero + zero}}, protocol},
		"short reset":         {[]frame{{typeReset, 0, 1, "x"}}, size},
		"idle reset":          {[]frame{{typeReset, 0, 5, zero}}, protocol},
		"idle data":           {[]frame{{typeData, 0, 5, "x"}}, protocol},
		"idle window":         {[]frame{{typeWindowUpdate, 0, 2, one}}, protocol},
		"all padding":         {[]frame{{typeData, flagPadded, 3, "\x01"}}, protocol},
		"padding of a head":   {[]frame{{typeHeaders, whole | flagPadded, 5, "\x02\x82"}}, protocol},
		"large frame":         {[]frame{{typeData, 0, 3, strings.Repeat("x", MaxFrame+1)}}, size},
		"even stream":         {[]frame{{typeHeaders, whole, 4, "\x82"}}, protocol},
		"push":                {[]frame{{typePushPromise, flagEndHeaders, 1, one}}, protocol},
		"lone continuation":   {[]frame{{typeContinuation, flagEndHeaders, 3, "\x82"}}, protocol},
		"interrupted block":   {[]frame{{typeHeaders, 0, 5, "\x82"}, {typePing, 0, 0, zero + zero}}, protocol},
		"crossed blocks":      {[]frame{{typeHeaders, 0, 5, "\x82"}, {typeContinuation, flagEndHeaders, 7, ""}}, protocol},
		"unknown index":       {[]frame{{typeHeaders, whole, 5, "\xfe"}}, "fatal COMPRESSION_ERROR"},
		"truncated block":     {[]frame{{typeHeaders, whole, 5, "\x00\x05x"}}, "fatal COMPRESSION_ERROR"},
	} {
		t.Run(name, func(t *testing.T) {
			p := greet(t, testLimits)
			p.head(1, true, get...)
			p.head(3, false, with("content-length", "5")...)
			p.take()
			for _, f := range c.frames {
				p.raw(f.kind, f.flags, f.id, f.payload)
			}
			p.expect(c.want)
		})
	}
}

func TestThePrefaceAndSettingsComeFirst(t *testing.T) {
	for _, in := range []string{"G", Preface[:23] + "x", Preface + string(appendWord(nil, typeWindowUpdate, 0, 1))} {
		p := dial(t, testLimits)
		p.in.WriteString(in)
		p.expect("fatal PROTOCOL_ERROR")
	}
}

func TestStreamsAfterTheLastGoAwayAreRefused(t *testing.T) {
	p := greet(t, testLimits)
	p.out = p.conn.AppendWarning(nil)
	p.head(1, false, get...)
	p.expect("GET / host=h, GOAWAY 2147483647 NO_ERROR, PING")
	p.out = p.conn.AppendGoAway(nil, NoError, "")
	p.head(3, false, get...)
	p.raw(typeData, flagEndStream, 3, "late")
	p.raw(typeData, flagEndStream, 1, "in time")
	p.expect("data 1 in time, end, GOAWAY 1 NO_ERROR, RST 3 REFUSED_STREAM")
	p.out = p.conn.AppendGoAway(nil, NoError, "")
	p.expect("GOAWAY 1 NO_ERROR")
}

// FuzzRead checks that how the input is split changes nothing.
func FuzzRead(f *testing.F) {
	p := dial(f, testLimits)
	p.head(1, false, with("content-length", "5", "cookie", "a", "cookie", "b", "expect", "100-continue")...)
	_ = p.WriteDataPadded(1, false, []byte("hello"), make([]byte, 3))
	p.head(1, true, "x", "y")
	f.Add(slices.Clone(p.in.Bytes()), uint64(0))
	block := p.encode(get)
	_ = p.WriteHeaders(http2.HeadersFrameParam{StreamID: 3, BlockFragment: block[:1], PadLength: 2, Priority: http2.PriorityParam{StreamDep: 1}})
	_ = p.WriteContinuation(3, true, block[1:])
	_ = p.WriteData(3, true, []byte("body"))
	p.head(5, false, ":method", "CONNECT", ":authority", "h:1")
	_ = p.WriteWindowUpdate(5, 10)
	_ = p.WriteSettings(http2.Setting{ID: http2.SettingInitialWindowSize, Val: 1 << 20}, http2.Setting{ID: http2.SettingHeaderTableSize})
	_ = p.WriteRSTStream(5, http2.ErrCodeCancel)
	p.head(7, false, get...)
	_ = p.WriteData(7, false, []byte("unwanted"))
	_ = p.WritePing(false, [8]byte{})
	_ = p.WriteGoAway(0, http2.ErrCodeNo, nil)
	f.Add(p.in.Bytes(), uint64(1))
	f.Add(p.in.Bytes(), uint64(20))

	f.Fuzz(func(t *testing.T, in []byte, seed uint64) {
		run := func(size func() int) string {
			p := greet(t, testLimits)
			p.react = func(e *Event[uint32]) {
				if e.Kind == Head && e.Stream.Owner%8 == 7 {
					p.out = p.conn.AppendReset(p.out, e.Stream, Cancel)
				} else if e.End && e.Stream.Owner%4 == 1 {
					p.out = p.conn.AppendHead(p.out, e.Stream, &ResponseHead{Status: 200, ContentType: "a/b"}, true)
				}
			}
			for rest := in; len(rest) > 0; p.read() {
				n := min(len(rest), size())
				p.in.Write(rest[:n])
				rest = rest[n:]
			}
			return p.take()
		}
		random := rand.New(rand.NewPCG(seed, 0))
		whole, split := run(func() int { return len(in) }), run(func() int { return 1 + random.IntN(1+int(seed%32)) })
		if whole != split {
			t.Errorf("whole: %q\nsplit: %q", whole, split)
		}
	})
}
