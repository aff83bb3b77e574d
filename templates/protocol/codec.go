package protocol

import (
	"fmt"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/protoplan"
	"github.com/loopgen/loopgen/spec"
)

func (f *file) codecs() {
	codecOf := map[*protoplan.Struct]string{} // one that reads it
	for _, phase := range f.Phases {
		server, client := protoplan.CodecName(phase.Name, false), protoplan.CodecName(phase.Name, true)
		f.codec(server, "a server", phase.Request, phase.Reply)
		if phase.Request == phase.Reply {
			f.declare(fmt.Sprintf("%s is %s, since both sides have the same messages.", client, server), jen.Type().Id(client).Op("=").Id(server))
		} else {
			f.codec(client, "a client", phase.Reply, phase.Request)
		}
		codecOf[phase.Reply], codecOf[phase.Request] = client, server
	}
	for _, s := range f.Roots() {
		f.rootMethods(s, codecOf[s])
	}
	if f.Framing == spec.FramingDelimited {
		d := f.Delimiter
		f.declare("", code("var delimiter = $", delimiterLiteral(d)))
	}
}

func (f *file) codec(name, side string, in, out *protoplan.Struct) {
	doc := fmt.Sprintf("%s reads each %s and writes each %s of one connection, as %s does. Its zero value is ready to use.", name, in.Name, out.Name, side)
	f.declare(doc, jen.Type().Id(name).StructFunc(func(g *jen.Group) {
		g.Comment("// MaxFrame lowers the limit on what is read; 0 leaves it at the package's.")
		g.Id("MaxFrame").Int().Tag(map[string]string{"loopgen": fmt.Sprintf("min=%d,max=%d,buffered", in.Size.Min, f.MaxFrame)}).Line()
		field := func(wanted bool, name string, typ jen.Code) {
			if wanted {
				g.Id(name).Add(typ)
			}
		}
		field(f.Streams(), "stream", wiregen("Stream"))
		field(in.Scans, "progress", wiregen("Progress"))
		field(f.Framing == spec.FramingResync, "resync", wiregen("Resync"))
		field(f.Framing == spec.FramingDelimited, "frames", wiregen("Frames"))
		field(in.HasLists, "lists", jen.Id("lists"))
	}))
	f.declare("Decode returns the first message of in, which took n bytes. If n is 0 and there is no error, call it again with the same bytes and more.",
		code(fmt.Sprintf("func (c *%s) Decode(in []byte, atEOF bool) (m %s, n int, err error)", name, in.Name)).Block(
			code("n, err = c.decode(&m, in, atEOF)"), code("return m, n, err")))
	f.declare("decode is apart so that Decode is inlined, which saves a copy of m.",
		code(fmt.Sprintf("func (c *%s) decode(m *%s, in []byte, atEOF bool) (n int, err error)", name, in.Name)).BlockFunc(func(g *jen.Group) {
			g.Add(code("limit := $(c.MaxFrame, MaxFrame)", wiregen("Limit")))
			if f.Streams() {
				f.decodeStream(g, in)
			} else {
				f.decodeFrame(g, in)
			}
		}))
	f.declare("Encode appends m. After an error it returns dst as it was.",
		code(fmt.Sprintf("func (*%s) Encode(dst []byte, m %s) ([]byte, error)", name, out.Name)).BlockFunc(func(g *jen.Group) { f.encode(g, out) }))
}

func (f *file) encode(g *jen.Group, s *protoplan.Struct) {
	g.Add(code("b, err := m.write(dst)"))
	if f.Framing == spec.FramingDelimited {
		g.If(code("err == nil")).Block(code("b, err = delimiter.Wrap($, b, len(dst))", jen.Lit(s.Name)))
	}
	g.If(code("err != nil")).Block(code("return dst, err"))
	g.Add(code("return b, nil"))
}

// decode reads m from b, and sets err and the variable named end.
func (f *file) decode(g *jen.Group, s *protoplan.Struct, end, b string) {
	if s.HasLists {
		g.If(code("c.lists.used")).Block(code("c.lists.reset()"))
	}
	call := f.callReader(readerOf{s, asFrame}, jen.Id("m"), code("&c.lists"), jen.Op(b), jen.Lit(0))
	g.Add(code(end+", err = $", call))
	f.release(g, s)
}

// release leaves a place for what keeps the lists from holding the input, once their items are known.
func (f *file) release(g *jen.Group, s *protoplan.Struct) {
	if s.HasLists {
		f.releases = append(f.releases, g.Null())
	}
}

func (f *file) decodeStream(g *jen.Group, s *protoplan.Struct) {
	waits := code("c.stream.Waits(in, atEOF)")
	if s.Scans {
		f.want(readerOf{s, measuring})
		waits = code("c.progress.Waits(&c.stream, in, atEOF, limit, new(" + s.Name + ").measure)")
	}
	g.If(waits).Block(code("return 0, nil"))
	f.decode(g, s, "n", "in[:min(len(in), limit)]")
	resync := f.Framing == spec.FramingResync
	g.If(code("err != nil")).BlockFunc(func(g *jen.Group) {
		failed := code("c.stream.Failed($, in, atEOF, limit, n, m.abandon(err))", jen.Lit(s.Name))
		if resync {
			g.Add(code("took, cause := $", failed))
			failed = code("c.resync.Failed").CallFunc(func(g *jen.Group) {
				g.Add(code("in, atEOF, n, took, cause"))
				for _, magic := range s.Magics {
					g.Add(hexString(magic))
				}
			})
		}
		g.Return(failed)
	})
	if resync {
		g.Add(code("c.resync.Took(in, atEOF, n)"))
	}
	g.Add(code("return n, nil"))
}

func (f *file) decodeFrame(g *jen.Group, s *protoplan.Struct) {
	if f.Framing == spec.FramingDatagram {
		g.If(code("whole, err := $($, in, atEOF, limit); !whole", wiregen("Datagram"), jen.Lit(s.Name))).Block(code("return 0, err"))
		f.decode(g, s, "n", "in")
		g.If(code("err != nil")).Block(code("return $(in, m.abandon(err))", wiregen("DatagramFailed")))
	} else {
		g.Add(code("frame, n, err := c.frames.Next(&delimiter, $, in, atEOF, limit)", jen.Lit(s.Name)))
		g.If(code("frame == nil")).BlockFunc(func(g *jen.Group) {
			f.release(g, s)
			g.Add(code("return n, err"))
		})
		f.decode(g, s, "_", "frame")
		g.If(code("err != nil")).Block(code("return n, $(m.abandon(err))", wiregen("FrameFailed")))
	}
	g.Add(code("return n, nil"))
}

func (f *file) rootMethods(s *protoplan.Struct, codec string) {
	name := s.Name
	f.declare(fmt.Sprintf("%sError is a bad %[1]s in a sound frame, after which the connection can go on.", name),
		code("type "+name+"Error = $["+name+"]", jen.Qual(protoplan.Wire, "MessageError")))
	f.declare("abandon clears m, and gives what it had to an error that leaves the frame sound.", code("func (m *"+name+") abandon(err error) error").Block(
		jen.If(wiregen("IsContained").Call(jen.Id("err"))).Block(code("err = $(m.Clone(), err)", wiregen("WithHeader"))),
		code("*m = "+name+"{}"),
		code("return err")))
	f.declare("AppendBinary appends m as it is sent. After an error it returns dst as it was.",
		code("func (m "+name+") AppendBinary(dst []byte) ([]byte, error)").BlockFunc(func(g *jen.Group) { f.encode(g, s) }))
	f.declare("MarshalBinary returns m as it is sent.", code("func (m "+name+") MarshalBinary() ([]byte, error) { return m.AppendBinary(nil) }"))
	data := jen.Id("data")
	if s.Borrows {
		data = jen.Qual("bytes", "Clone").Call(data)
	}
	f.declare("UnmarshalBinary reads exactly one message, which does not point into data.", code("func (m *"+name+") UnmarshalBinary(data []byte) error").Block(
		code("got, n, err := new("+codec+").Decode($, true)", data),
		jen.If(code("err := $($, n, len(data), err); err != nil", wiregen("Whole"), jen.Lit(name))).Block(code("return err")),
		code("*m = got"),
		code("return nil")))
}

func delimiterLiteral(d protoplan.Delimiter) jen.Code {
	fields := code("End: $,\n", hexByte(d.End))
	if d.HasStart {
		fields = code("HasStart: true,\nStart: $,\n$", hexByte(d.Start), fields)
	}
	if d.Escaped != nil {
		fields.Add(code("Escape: $,\nEscaped: $,\nCodes: $,\n", hexByte(d.Escape), hexString(d.Escaped), hexString(d.Codes)))
	}
	return code("${\n$}", wiregen("Delimiter"), fields)
}
