package protocol

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/gofile"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/protoplan"
)

// An arena is the memory of the lists that have one type of item.
type arena struct {
	key, name string
	item      jen.Code
	points    bool // its items may, to the input or to memory of their own
}

// arena returns the field of s that holds such items, which g is about to use.
func (f *file) arena(g *jen.Group, item *protoplan.Value) jen.Code {
	g.Add(code("s.used = true"))
	key, name := arenaName(item)
	i := slices.IndexFunc(f.arenas, func(a arena) bool { return a.key == key })
	if i < 0 {
		taken := gofile.NewScope("reset", "used", "pins")
		for _, a := range f.arenas {
			taken[a.name] = true
		}
		i, f.arenas = len(f.arenas), append(f.arenas, arena{key, taken.Claim(name), goType(item), item.Kind != protoplan.KindNumber})
	}
	return jen.Id("s").Dot(f.arenas[i].name)
}

func arenaName(item *protoplan.Value) (key, name string) {
	switch item.Kind {
	case protoplan.KindNumber:
		key = numberType(item.Number)
	case protoplan.KindStruct:
		key = item.Struct.Name
	case protoplan.KindOwn:
		return item.Own.Path + "." + item.Own.Ref.Name, "ownValues"
	case protoplan.KindList:
		key, name = arenaName(item.Item)
		return "[]" + key, "listsOf" + gotype.Capitalized(name)
	default:
		key = map[bool]string{true: "string", false: "byteSlice"}[item.String]
	}
	return key, strings.ToLower(key[:1]) + key[1:] + "s"
}

func (f *file) arenaType() {
	if f.arenas == nil {
		return
	}
	points := slices.ContainsFunc(f.arenas, func(a arena) bool { return a.points })
	for i := 0; points && i < len(f.releases); i++ {
		f.releases[i].If(code("c.lists.pins.TooMuch(in, n, err)")).Block(code("c.lists = lists{pins: c.lists.pins}"))
	}
	f.declare("lists is the memory of a message's lists and pointers, which a codec uses again for the next.", jen.Type().Id("lists").StructFunc(func(g *jen.Group) {
		for _, a := range f.arenas {
			g.Id(a.name).Index().Add(a.item)
		}
		g.Id("used").Bool()
		if points {
			g.Id("pins").Add(wiregen("Pins"))
		}
	}))
	f.declare("", code("func (s *lists) reset()").BlockFunc(func(g *jen.Group) {
		g.Add(code("s.used = false"))
		for _, a := range f.arenas {
			if a.points {
				g.Add(code(fmt.Sprintf("s.%s = $(s.%[1]s)", a.name), wiregen("Emptied")))
			} else {
				g.Add(code(fmt.Sprintf("s.%s = s.%[1]s[:0]", a.name)))
			}
		}
	}))
}
