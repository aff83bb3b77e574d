package stages_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/runtime/codec/http1"
)

func TestAGroupsStagesLeaveOtherRequestsAlone(t *testing.T) {
	eachKind(t, func(w world, path string) {
		w.answers(text(prose(100_000)))
		asked := []string{"Origin: " + app, "X-Request-Id: r1", gzipped}
		c := w.grouped()
		c.Send(request("GET /api"+path, asked...) + request("GET /conn", asked...))
		all := c.responses("GET", 2)
		all[0].is(200, allowOrigin+app, "X-Request-Id: r1", coded)
		all[1].is(200, allowOrigin, "X-Request-Id:", plain, "Vary:")
		w.spans.only(w.t)
	})
}

func TestAGroupAnswersItsPreflightsAndRefusals(t *testing.T) {
	simulate(t, func(w world) {
		c := w.grouped()
		c.ask("OPTIONS /api/conn", "Origin: "+app, askMethod+"GET", "Stranger: yes").is(204, allowOrigin+app)
		c.ask("GET /api/conn", "Origin: "+app, "Stranger: yes").is(401, allowOrigin+app, "X-Request-Id:")
		c.ask("GET /api/none", "Origin: "+app).is(404, allowOrigin+app)
		c.ask("OPTIONS /conn", "Origin: "+app, askMethod+"GET").is(405, allowOrigin)
	})
}

func TestARoutesTimeoutIsItsContextsDeadline(t *testing.T) {
	for _, path := range kinds[1:] {
		simulate(t, func(w world) {
			var left time.Duration
			w.Answer = func(ctx context.Context) (http1.Response, error) {
				deadline, _ := ctx.Deadline()
				left = time.Until(deadline)
				return text("ok"), nil
			}
			w.grouped().ask("GET /api" + path).is(200)
			equal(t, "the time left for "+path, left, 5*time.Second)
		})
	}
}

func TestARoutesTimeoutDoesNotCutAnAnswerThatWasInTime(t *testing.T) {
	simulate(t, func(w world) {
		body := noise(1 << 20)
		w.answers(text(body))
		c := w.grouped()
		c.Stall()
		c.Send(request("GET /api/blocking", gzipped))
		w.Advance(time.Minute)
		c.Unstall()
		c.responses("GET", 1)[0].is(200, coded).says(body)
		c.ask("GET /conn").is(200)
	})
}

func TestCompressKeepsPipelinedResultsApart(t *testing.T) {
	sizes := []int{2000, 300_000, 3000, 70_000}
	for _, path := range []string{"/loop", "/wrapped"} {
		simulate(t, func(w world) {
			served := 0
			w.Answer = func(context.Context) (http1.Response, error) {
				served++
				return text(prose(sizes[served-1])), nil
			}
			c := w.grouped()
			c.Stall()
			c.Send(strings.Repeat(request("GET /api"+path, gzipped, "Origin: "+app, "X-Request-Id: r1"), len(sizes)))
			c.Unstall()
			for i, r := range c.responses("GET", len(sizes)) {
				r.is(200, coded, allowOrigin+app, "X-Request-Id: r1").says(`"` + prose(sizes[i]) + `"`)
			}
		})
	}
}
