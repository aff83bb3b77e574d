package generate

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/protoplan"
	"github.com/loopgen/loopgen/spec"
	"github.com/loopgen/loopgen/templates/protocol"
)

// A Protocol is the generated file of a protocol's package.
type Protocol struct {
	Output
	Spec       spec.Protocol
	Plan       *protoplan.Protocol
	ImportPath string
}

// nameCodecs gives each handler that is a protocol's codec the type for its side.
func nameCodecs(s *spec.Spec) {
	for _, pipeline := range s.Pipelines() {
		for i := range pipeline.Handlers {
			h := &pipeline.Handlers[i]
			if p, phase, ok := codecOf(s, *h); ok {
				name := protoplan.CodecName(phase.Name.Value, pipeline.Listener == nil)
				h.CodecType = &spec.TypeRef{Package: packageOf(p), Name: name, Pos: h.Codec.Pos}
			}
		}
	}
}

func codecOf(s *spec.Spec, h spec.Handler) (spec.Protocol, spec.Phase, bool) {
	for _, p := range s.Protocols {
		for _, phase := range p.Phases {
			if spec.Fold(p.Codec(phase)) == spec.Fold(h.Codec.Value) {
				return p, phase, true
			}
		}
	}
	return spec.Protocol{}, spec.Phase{}, false
}

// packageOf returns p's package as a spec would give it.
func packageOf(p spec.Protocol) string {
	dir := p.Output.Value
	if dir == ".." || strings.HasPrefix(dir, "../") {
		return dir
	}
	return strings.TrimSuffix("./"+dir, "/")
}

// packagesOf lists that package, and those of the Go types and functions that p names.
func packagesOf(p spec.Protocol) []string {
	all := []string{packageOf(p)}
	for _, ref := range p.GoRefs() {
		all = append(all, ref.Package)
	}
	return all
}

func (in input) protocolPath(p spec.Protocol) string {
	return filepath.Join(in.paths.Dir, filepath.FromSlash(p.Output.Value), builtin.ProtocolFile)
}

// describe returns the protocols that are sound, and the mistakes of the others. What
// in loads afterwards has their packages as they will be.
func (in input) describe() (sound []*Protocol, err error) {
	var errs diag.List
	for i, p := range in.spec.Protocols {
		made, failure := in.protocol(p, in.spec.Protocols[:i], &errs)
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("protocol %s: %w", p.Name.Value, failure))
		} else if made != nil {
			sound = append(sound, made)
		}
	}
	for _, p := range sound {
		if !p.onDisk() {
			in.paths.Unwritten[p.Path] = p.Content
		}
	}
	sound = slices.DeleteFunc(sound, func(p *Protocol) bool {
		before := errs.Len()
		failure := in.checkOwnCode(p, &errs)
		err = errors.Join(err, failure)
		return failure != nil || errs.Len() > before
	})
	in.checkNetworks(&errs)
	return sound, errors.Join(errs.Err(in.path, in.source), err)
}

// protocol returns nil after a mistake.
func (in input) protocol(p spec.Protocol, earlier []spec.Protocol, errs *diag.List) (*Protocol, error) {
	before := errs.Len()
	importPath, err := in.paths.Resolve(packageOf(p))
	if err != nil {
		return nil, err
	}
	placed := in.checkPlace(p, importPath, earlier, errs)
	described := protoplan.Plan(p, func(ref *spec.TypeRef) string {
		path, err := in.paths.Resolve(ref.Package)
		if err != nil {
			errs.Errorf(ref.Pos, "%s is outside any Go module", ref.Package).Once().Hintf("the path is relative to the spec")
		}
		return path
	}, errs)
	if described == nil || !placed || errs.Len() > before {
		return nil, nil
	}
	made := &Protocol{Output{Path: in.protocolPath(p)}, p, described, importPath}
	made.Content, err = protocol.Package(described, importPath, in.specFrom(made.Path))
	if err != nil {
		return nil, err
	}
	in.checkOtherFiles(made, errs)
	if errs.Len() > before {
		return nil, nil
	}
	return made, nil
}

// checkPlace reports whether p can have its directory, with an error if not.
func (in input) checkPlace(p spec.Protocol, importPath string, earlier []spec.Protocol, errs *diag.List) bool {
	const fix = "set the protocol's output: to a directory of its own"
	before, file := errs.Len(), in.protocolPath(p)
	dir := filepath.Dir(file)
	rival := slices.IndexFunc(earlier, func(other spec.Protocol) bool { return sameDir(dir, filepath.Dir(in.protocolPath(other))) })
	info, err := os.Stat(dir)
	switch invalid := module.CheckImportPath(importPath); {
	case invalid != nil:
		errs.Errorf(p.Output.Pos, "the directory of %s cannot be a Go package: %v", p.Name.Value, invalid).Hintf(fix)
	case err == nil && !info.IsDir():
		errs.Errorf(p.Output.Pos, "%s is a file, where the package of %s needs a directory", p.Output.Value, p.Name.Value).Hintf("remove it, or " + fix)
	case in.spec.HasServer() && sameDir(dir, filepath.Dir(in.paths.Output)):
		errs.Errorf(p.Output.Pos, "the protocol %s and the server would be written to one directory", p.Name.Value).Hintf(fix)
	case rival >= 0:
		errs.Errorf(p.Output.Pos, "the protocols %s and %s would be written to one directory", earlier[rival].Name.Value, p.Name.Value).
			Notef(earlier[rival].Output.Pos, "%s has it here", earlier[rival].Name.Value).Hintf(fix)
	default:
		checkOverwrite(file, p.Output, errs)
	}
	return errs.Len() == before
}

// sameDir ignores case, as the go command and some file systems do.
func sameDir(a, b string) bool {
	one, err := os.Stat(a)
	other, otherErr := os.Stat(b)
	return strings.EqualFold(a, b) || err == nil && otherErr == nil && os.SameFile(one, other)
}

// checkNetworks refuses a stream whose messages would end only with the connection.
func (in input) checkNetworks(errs *diag.List) {
	for _, pipeline := range in.spec.Pipelines() {
		l := pipeline.Listener
		if l == nil || l.Network == "" || strings.HasPrefix(l.Network, "udp") {
			continue
		}
		codec := pipeline.Handlers[0]
		if p, _, ok := codecOf(in.spec, codec); ok && p.Framing == spec.FramingDatagram {
			errs.Errorf(codec.Codec.Pos, "each message of %s is a whole datagram, but this listener has streams", p.Name.Value).
				Notef(p.FramingPos, "its framing is set here").Hintf("listen on udp://, or give the messages a size or delimiters")
		}
	}
}
