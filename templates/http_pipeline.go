package templates

import (
	"github.com/loopgen/loopgen/internal/gofile"
	"github.com/loopgen/loopgen/internal/httpplan"
)

// httpPipeline is the part of a pipeline that only HTTP has.
type httpPipeline struct {
	HTTP            *httpplan.Pipeline // nil unless the codec speaks HTTP
	router, matcher string
	limits          []*variedLimit
	ownRouter       string // a field of the Server, if there are such limits
	grpc            grpcNames
}

func (p *pipeline) initHTTP(base string, serverMembers gofile.Scope) {
	p.HTTP = httpplan.Of(p.Pipeline)
	if p.HTTP == nil {
		return
	}
	p.router, p.matcher = p.global.Claim(base+"Router"), p.global.Claim(base+"Match")
	p.members.Claim(bridgeField)
	p.initGRPC(base, serverMembers)
	if p.limits = variedLimits(p.HTTP); p.limits != nil {
		p.ownRouter = serverMembers.Claim(base + "Router")
	}
}

// hasBridge reports whether any route of the server is a net/http handler.
func (f *file) hasBridge() bool { return httpplan.HasNetHTTP(f.plan.Pipelines()...) }

// usesBridge reports whether any route of the pipeline is a net/http handler.
func (p *pipeline) usesBridge() bool { return httpplan.HasNetHTTP(p.Pipeline) }
