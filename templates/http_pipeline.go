package templates

// httpPipeline is the part of a pipeline that only HTTP has.
type httpPipeline struct {
	router, matcher string
}

func (p *pipeline) initHTTP(base string) {
	if p.HTTP == nil {
		return
	}
	p.router, p.matcher = p.global.claim(base+"Router"), p.global.claim(base+"Match")
	p.members.claim(bridgeField)
}

// hasBridge reports whether any route of the server is a net/http handler.
func (f *file) hasBridge() bool { return f.plan.Bridges() }

// usesBridge reports whether any route of the pipeline is a net/http handler.
func (p *pipeline) usesBridge() bool { return p.Bridges() }
