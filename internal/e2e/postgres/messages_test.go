package postgres_test

import (
	"encoding/binary"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/postgres/pg"
	"github.com/loopgen/loopgen/internal/testkit/codectest"
)

var (
	startups = codectest.NewDirection(new(pg.StartupClientCodec).Encode, pg.StartupCodec{}, 10000)
	answers  = codectest.NewDirection(new(pg.StartupCodec).Encode, pg.StartupClientCodec{}, pg.MaxFrame)
	frontend = codectest.NewDirection(new(pg.ClientCodec).Encode, pg.Codec{}, pg.MaxFrame)
	backend  = codectest.NewDirection(new(pg.Codec).Encode, pg.ClientCodec{}, pg.MaxFrame)
)

func int32Of(n int) string { return string(binary.BigEndian.AppendUint32(nil, uint32(n))) }

// message puts a kind, which a startup message lacks, and a length before the parts.
func message(kind string, parts ...string) string {
	rest := strings.Join(parts, "")
	return kind + int32Of(4+len(rest)) + rest
}

func value(s string) string { return int32Of(len(s)) + s }

func column(name string, oid int, size string) string {
	return name + "\x00" + int32Of(0) + "\x00\x00" + int32Of(oid) + size + int32Of(-1) + "\x00\x00"
}

func problem(severity, state, text string) string {
	return message("E", "S", severity, "\x00C", state, "\x00M", text, "\x00\x00")
}

const (
	sslRequest    = "\x00\x00\x00\x08\x04\xd2\x16\x2f" // 1234 and 5679
	gssRequest    = "\x00\x00\x00\x08\x04\xd2\x16\x30"
	cancelRequest = "\x00\x00\x00\x10\x04\xd2\x16\x2e\x00\x00\x00\x07\x00\x00\x00\x2a"
	version3      = "\x00\x03\x00\x00"
	null          = "\xff\xff\xff\xff"
	ready         = "Z\x00\x00\x00\x05I"
	terminate     = "X\x00\x00\x00\x04"
)

var (
	login       = message("", version3, "options\x00\x00", "user\x00ada\x00", "\x00")
	query       = message("Q", "SELECT * FROM planets;\x00")
	description = message("T", "\x00\x01", column("moons", 23, "\x00\x04"))
	row         = message("D", "\x00\x03", value("1"), null, value(""))
	refusal     = problem("FATAL", "28000", "no")
)

func TestStartupMessages(t *testing.T) {
	startups.Same(t, sslRequest, pg.Startup{Code: 80877103, Body: pg.SSLRequest{}.StartupBody()})
	startups.Same(t, gssRequest, pg.Startup{Code: 80877104, Body: pg.GSSENCRequest{}.StartupBody()})
	startups.Same(t, cancelRequest, pg.Startup{Code: 80877102, Body: pg.CancelRequest{Process: 7, Secret: 42}.StartupBody()})
	startups.Same(t, login, pg.Startup{Code: 196608, Body: pg.Login{Parameters: []pg.Parameter{
		{Name: []byte("options")}, {Name: []byte("user"), Value: []byte("ada")},
	}}.StartupBody()})
	answers.Same(t, "S", pg.Answer{Kind: 'S', Body: pg.Accepted{}.AnswerBody()})
	answers.Same(t, "N", pg.Answer{Kind: 'N', Body: pg.Declined{}.AnswerBody()})
}

func TestMainMessages(t *testing.T) {
	frontend.Same(t, query, pg.Frontend{Kind: 'Q', Body: pg.Query{Text: []byte("SELECT * FROM planets;")}.FrontendBody()})
	frontend.Same(t, terminate, pg.Frontend{Kind: 'X', Body: pg.Terminate{}.FrontendBody()})
	for frame, body := range map[string]pg.BackendBody{
		message("R", int32Of(5), "salt"): pg.Authentication{Method: pg.MethodMD5, Data: []byte("salt")}.BackendBody(),

		ready:       pg.ReadyForQuery{Status: pg.StatusIdle}.BackendBody(),
		description: pg.RowDescription{Columns: []pg.Column{{Name: []byte("moons"), Type: 23, Size: 4, Modifier: -1}}}.BackendBody(),
		row:         pg.DataRow{Values: [][]byte{[]byte("1"), nil, {}}}.BackendBody(),
		refusal: pg.ErrorResponse{Fields: []pg.ErrorField{
			{Code: 'S', Value: []byte("FATAL")}, {Code: 'C', Value: []byte("28000")}, {Code: 'M', Value: []byte("no")},
		}}.BackendBody(),
	} {
		backend.Same(t, frame, pg.Backend{Kind: frame[0], Body: body})
	}
}

func TestMalformedMessages(t *testing.T) {
	startups.Refuses(t, int32Of(7), "Startup.length")
	startups.Refuses(t, int32Of(10001), "Startup.length")
	startups.Refuses(t, message("", version3, "user\x00ada\x00"), "Login.parameters")
	startups.Refuses(t, message("", version3, "user\x00ada"), "Parameter.value")
	frontend.Refuses(t, "Q"+int32Of(3), "Frontend.length")
	frontend.Refuses(t, "Q"+int32Of(-1), "Frontend.length")
	frontend.Refuses(t, message("Q", "no end"), "Query.text")
	backend.Refuses(t, message("D", "\x00\x01", int32Of(-2)), "DataRow.values")
	backend.Refuses(t, message("D", "\x00\x01", int32Of(1<<31-1)), "DataRow.values")
	backend.Refuses(t, message("D", "\xff\xff", null), "DataRow.values")
	backend.Refuses(t, message("Z", "?"), "ReadyForQuery.status")
}

// Each of these would be read as ending early, and what follows as something else.
func TestTerminatorsInValuesAreRefused(t *testing.T) {
	for field, m := range map[string]interface{ MarshalBinary() ([]byte, error) }{
		"Query.text":           pg.Frontend{Body: pg.Query{Text: []byte("a\x00b")}.FrontendBody()},
		"Login.parameters":     pg.Startup{Body: pg.Login{Parameters: []pg.Parameter{{Value: []byte("nameless")}}}.StartupBody()},
		"ErrorResponse.fields": pg.Backend{Body: pg.ErrorResponse{Fields: []pg.ErrorField{{Value: []byte("no code")}}}.BackendBody()},
	} {
		if frame, err := m.MarshalBinary(); err == nil || !strings.HasPrefix(err.Error(), "cannot write "+field+":") {
			t.Errorf("%v gave %q, %v; want a mistake in %s", m, frame, err, field)
		}
	}
}

func FuzzPostgres(f *testing.F) {
	seeds := []string{sslRequest, gssRequest, cancelRequest, login, "NS", query, terminate, ready, description, row, refusal}
	codectest.Fuzz(f, seeds, nil, startups, answers, frontend, backend)
}
