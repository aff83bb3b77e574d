package meter

import (
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/server"
)

// Attach makes a server count. It must have all its groups, listeners and clients.
func Attach(core *server.Server) *Server {
	s := &Server{Name: core.Config.Name, Log: core.Log, Ready: core.Ready, resources: &core.Resources, alarm: make(chan struct{}, 1)}
	for _, site := range core.Sites {
		s.Endpoints = append(s.Endpoints, Endpoint{Name: site.Label.Value.String(), Client: site.Client, site: site})
	}
	for _, g := range core.Groups {
		for _, inner := range g.Loops() {
			l := &Loop{Name: inner.Name, Group: g.Label, Index: inner.Index, inner: inner, server: s, changed: make([]*counter, 0, 32)}
			for i, site := range core.Sites {
				l.Sites = append(l.Sites, &Site{loop: l, place: site.Places[inner], backlogs: map[*conn.Transport]int{}})
				site.Places[inner].Meter = l.Sites[i]
			}
			core.Resources.All[inner].Meter = l
			s.Loops = append(s.Loops, l)
		}
	}
	return s
}
