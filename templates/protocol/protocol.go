// Package protocol writes the description of a binary protocol down as a Go package.
// It is for the generator: a server has no need to import it.
package protocol

import (
	"fmt"
	"go/types"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/gofile"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/protoplan"
)

// A file is the package of one protocol.
type file struct {
	*jen.File
	*protoplan.Protocol
	reserved gofile.Scope // what no local variable may be called
	arenas   []arena
	releases []*jen.Statement      // where a Decode may have to give up the arenas
	readers  map[readerOf]jen.Code // nil until it is written
	unread   []readerOf
}

// Package returns the source of a protocol's package, which has that import path. The
// spec's path, from the package's directory, goes in its header.
func Package(p *protoplan.Protocol, importPath, specPath string) ([]byte, error) {
	f := &file{File: jen.NewFilePathName(importPath, p.Name), Protocol: p, readers: map[readerOf]jen.Code{}}
	f.nameImports(importPath)
	f.HeaderComment(gofile.Header(specPath))
	f.PackageComment(fmt.Sprintf("Package %s reads and writes the messages of the protocol %[1]s.", p.Name))
	f.declare("If this does not compile, the runtime is not of the generator's version.",
		code("const _ = $", wiregen("RunGoGenerateIfThisIsUndefinedV1")))
	f.declare("MaxFrame is the longest message that is read.", code("const MaxFrame = $", jen.Lit(p.MaxFrame)))
	for _, s := range p.Structs {
		f.structType(s)
	}
	for _, e := range p.Enums {
		f.enumType(e)
	}
	f.codecs()
	for len(f.unread) > 0 {
		next := f.unread[0]
		f.unread = f.unread[1:]
		f.readers[next] = f.reader(next)
	}
	f.arenaType()
	for _, s := range p.Structs {
		for _, mode := range []readMode{asFrame, asPart, measuring, inSize} {
			if reader := f.readers[readerOf{s, mode}]; reader != nil {
				f.declare(mode.comment(p), reader)
			}
		}
		if len(s.Fields) > 0 {
			f.declare("", f.writer(s))
		}
	}
	return gofile.Format(f.File)
}

func (f *file) declare(comment string, declaration jen.Code) {
	f.Add(gofile.Comments(comment)).Add(declaration).Line()
}

// nameImports gives each package of the user's an explicit name, since its own is not known yet.
func (f *file) nameImports(own string) {
	f.reserved = gofile.NewScope(slices.Concat(types.Universe.Names(), strings.Fields("m s b p c v at err bad lists delimiter init"))...)
	ours := []string{"bytes", "encoding/binary", "fmt", "hash/adler32", "hash/crc32", "math", "slices", "unicode/utf8", protoplan.Wire, protoplan.Runtime}
	for _, p := range ours {
		f.ImportName(p, f.reserved.Claim(path.Base(p)))
	}
	for _, use := range f.Own {
		if use.Path == own {
			f.reserved[use.Ref.Name] = true
		} else if !slices.Contains(ours, use.Path) {
			ours = append(ours, use.Path)
			f.ImportAlias(use.Path, f.reserved.Claim(strings.ToLower(gotype.Exported(path.Base(use.Path)))))
		}
	}
}

// prose makes a user's text safe in a comment.
func prose(text string) string {
	return strings.ReplaceAll(strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text), "+build", `"+build"`)
}
