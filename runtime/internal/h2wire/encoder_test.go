package h2wire

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/net/http2"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

func TestAHeadIsMadeFitForHTTP2(t *testing.T) {
	p := greet(t, testLimits)
	p.head(1, true, get...)
	p.take()
	head := &ResponseHead{Status: 418, ContentType: "a/b", Length: 12, Date: []byte("today"), Header: []httpmsg.Field{
		{Name: "X-Split", Value: " a\r\nb:\tc\x00\n"}, {Name: "Connection", Value: "close"}, {Name: "Transfer-Encoding", Value: "chunked"},
		{Name: "Content-Length", Value: "1"}, {Name: "X-Empty"}, {Name: "Set-Cookie", Value: "secret"},
	}}
	for range 2 {
		p.out = p.conn.AppendHead(nil, p.streams[1], head, false)
		if !strings.Contains(string(p.out), "\x10\x0aset-cookie\x06secret") {
			t.Errorf("a cookie may be indexed: %q", p.out)
		}
		p.expect("HEADERS :status=418 content-type=a/b x-split=a  b:\tc x-empty= set-cookie=secret content-length=12 date=today")
	}
	if again := p.conn.AppendHead(nil, p.streams[1], &ResponseHead{Status: 200, ContentType: "a/b", Length: -1}, true); len(again) != headerSize+2 {
		t.Errorf("fields that are in the tables take more than a byte each: %q", again)
	}
}

func TestHpackDecodesRandomHeadsAsTheTableIsResized(t *testing.T) {
	for seed := range uint64(12) {
		random, p := rand.New(rand.NewPCG(seed, 0)), greet(t, testLimits)
		p.head(1, true, get...)
		p.take()
		for range 100 {
			for random.IntN(15) == 0 {
				size := []uint32{0, 30, 31, 100, 1000, 4096, 1 << 16}[random.IntN(7)]
				_ = p.WriteSettings(http2.Setting{ID: http2.SettingHeaderTableSize, Val: size})
				p.expect("SETTINGS ack")
				p.decoder.SetAllowedMaxDynamicTableSize(size)
				if size < tableSize {
					p.decoder.SetMaxDynamicTableSize(min(size, uint32(p.conn.encoder.limit)))
				}
			}
			head := &ResponseHead{Status: 100 + random.IntN(900), Length: -1}
			want := fmt.Sprint("HEADERS :status=", head.Status)
			for range random.IntN(8) {
				size := []int{0, 1, 2, 3, 4, 126, 127, 128, 255, MaxFrame - 20 + random.IntN(20), 40_000}[random.IntN(1+random.IntN(11))]
				f := httpmsg.Field{Name: fmt.Sprintf("%c-%d", "xX"[random.IntN(2)], random.IntN(8)), Value: strings.Repeat("v", size)}
				head.Header, want = append(head.Header, f), want+" "+strings.ToLower(f.Name)+"="+f.Value
			}
			p.out = p.conn.AppendHead(nil, p.streams[1], head, false)
			p.expect(want)
		}
	}
}
