package plan

import (
	"slices"

	"github.com/loopgen/loopgen/internal/shape"
	"github.com/loopgen/loopgen/spec"
)

// A Planner plans what some handlers need beyond the calls of their methods. Build
// runs, in order, each one that matches a handler of a pipeline.
type Planner interface {
	// Matches reports whether h is a handler that it plans for. It goes by traits:
	// those of a codec are h.Traits, and builtin.OfMethod has those of a stage.
	Matches(h *Draft) bool
	// Plan is called once the types between the handlers agree. It reports mistakes
	// through them, and its result is kept with p.
	Plan(p *Pipeline, handlers []*Draft) Extension
}

// A RoutePlanner is a Planner that also routes the messages of the codecs that it
// matches. Its Plan then sets the Router of each owner in the last handler's [Tree].
type RoutePlanner interface {
	Planner
	// RouteShapes returns the signatures that the methods of entry's routes may have,
	// the plainest first. It returns nil to leave them to a switch on a key.
	RouteShapes(entry spec.Handler) []RouteShape
	// CheckRoutes is called in place of Plan if the handlers do not fit together, to
	// report the mistakes that need no types.
	CheckRoutes(last *Draft)
}

// A RouteShape is a signature that a route may have, and how such a one is called.
type RouteShape struct {
	shape.Shape
	Call Call // all but its Method
}

// An Extension is a Planner's part of a Pipeline, in a type of that Planner's own.
type Extension any

// ExtensionOf returns p's extension of type T, or else the zero value.
func ExtensionOf[T Extension](p *Pipeline) T {
	for _, e := range p.extensions {
		if found, ok := e.(T); ok {
			return found
		}
	}
	var none T
	return none
}

func (b *builder) extend(p *Pipeline, handlers []*Draft) {
	for _, planner := range b.planners {
		if slices.ContainsFunc(handlers, planner.Matches) {
			p.extensions = append(p.extensions, planner.Plan(p, handlers))
		}
	}
}

// routing returns the planner of entry's routes, which is nil if they switch on a
// key, and the shapes of their methods. The codec may be nil.
func (b *builder) routing(codec *Draft, entry spec.Handler) (RoutePlanner, []RouteShape) {
	for _, planner := range b.planners {
		router, ok := planner.(RoutePlanner)
		if !ok || codec == nil || !router.Matches(codec) {
			continue
		}
		if shapes := router.RouteShapes(entry); shapes != nil {
			return router, shapes
		}
	}
	return nil, keyedShapes
}
