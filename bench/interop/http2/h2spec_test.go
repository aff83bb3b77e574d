//go:build interop

package http2_test

import (
	"encoding/xml"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/internal/testkit"
)

// excused is why a case does not pass without TLS. With TLS they all do.
var excused = map[string]string{
	"http2/3.5: Sends invalid connection preface": "the port also serves HTTP/1, so what is not the preface gets a 400 before the close",
}

func TestH2spec(t *testing.T) {
	h2spec := rig.Tool(t, "h2spec")
	withAndWithoutTLS(t, func(t *testing.T, s site) {
		path := filepath.Join(t.TempDir(), "report.xml")
		p := testkit.Run(t, h2spec, "--host", s.addr.IP.String(), "--port", strconv.Itoa(s.addr.Port),
			"--tls="+strconv.FormatBool(s.secure), "--insecure", "--strict", "--timeout", "5", "--junit-report", path)
		p.ExitCode() // the report says which cases failed
		var report struct {
			Cases []struct {
				Section string    `xml:"package,attr"`
				Name    string    `xml:"classname,attr"`
				Outcome *xml.Name `xml:",any"` // failure, error or skipped
			} `xml:"testsuite>testcase"`
		}
		testkit.Must(t, xml.Unmarshal(testkit.ReadFile(t, path), &report))

		passed := 0
		for _, c := range report.Cases {
			name := c.Section + ": " + c.Name
			reason, known := excused[name]
			known = known && !s.secure
			switch {
			case c.Outcome == nil && known:
				t.Errorf("%s passes, and needs no excuse", name)
			case c.Outcome == nil:
				passed++
			case known:
				t.Logf("%s: %s", name, reason)
			default:
				t.Errorf("%s: %s", name, c.Outcome.Local)
			}
		}
		t.Logf("%d of %d passed", passed, len(report.Cases))
		if len(report.Cases) != 146 {
			t.Errorf("h2spec ran %d cases, want its 145 and the strict one", len(report.Cases))
		}
	})
}
