package spec

import (
	"go/token"
	"regexp"
	"slices"
)

// A Protocol describes binary messages, for which the generator writes a package.
type Protocol struct {
	Name      Text
	Output    Text    // a directory relative to the spec
	Phases    []Phase // the first has no name, and is the protocol's own request and reply
	Order     ByteOrder
	MaxFrame  int // 0 leaves it to the description
	Framing   Framing
	Delimiter Delimiter // for FramingDelimited
	Types     []Field

	FramingPos, MaxFramePos token.Position
}

// A Phase is a pair of messages with codecs of their own.
type Phase struct{ Name, Request, Reply Text }

// A ByteOrder is that of the bytes of a number, and of the bits of a byte.
type ByteOrder string

// The orders.
const (
	BigEndian    ByteOrder = "big_endian"
	LittleEndian ByteOrder = "little_endian"
)

// A Framing says where a protocol's messages begin and end.
type Framing string

// The framings.
const (
	FramingSized     Framing = "sized"
	FramingResync    Framing = "resync"
	FramingDatagram  Framing = "datagram"
	FramingDelimited Framing = "delimited"
)

// A Delimiter is the bytes around a frame, and what stands for them inside it.
type Delimiter struct {
	Start, End Value
	Escapes    []Arm
}

type protocolDraft struct {
	Protocol
	own Phase
}

var protocolSection = newSection("a protocol", []key[protocolDraft]{{
	name: "name", required: true,
	doc:   "The name of the Go package, and of the codec.",
	value: bind(packageNameForm, func(p *protocolDraft) *Text { return &p.Name }),
}, {
	name:  "output",
	doc:   "The directory of the package, relative to the spec. By default it is the name.",
	value: bind(directoryForm, func(p *protocolDraft) *Text { return &p.Output }),
}, {
	name: "request", required: true,
	doc:   "The type that a listener reads and a client writes.",
	value: bind(typeNameForm, func(p *protocolDraft) *Text { return &p.own.Request }),
}, {
	name:  "reply",
	doc:   "The type that a listener writes and a client reads. By default it is the request's.",
	value: bind(typeNameForm, func(p *protocolDraft) *Text { return &p.own.Reply }),
}, {
	name:  "phases",
	doc:   "Other requests and replies, by name. Each is the codec `PROTOCOL.NAME`.",
	value: bind(phasesForm(), func(p *protocolDraft) *[]Phase { return &p.Phases }),
}, {
	name: "order", def: "big_endian",
	doc:   "The order of a number's bytes, and of bit fields.",
	value: bind(oneOf(BigEndian, LittleEndian), func(p *protocolDraft) *ByteOrder { return &p.Order }),
}, {
	name: "framing", def: "sized",
	doc: "Where a message ends: `sized`, `resync`, `datagram`, or its delimiters.",
	value: bindFunc(framingForm(), func(p *protocolDraft, f Protocol) {
		p.Framing, p.Delimiter = f.Framing, f.Delimiter
	}),
}, {
	name:  "max_frame",
	doc:   "The longest message that is read, up to 512 MiB. It is needed if the description allows one of over 64 MiB.",
	value: bind(frameSizeForm, func(p *protocolDraft) *int { return &p.MaxFrame }),
}, {
	name: "types", required: true,
	doc:   "Each type by its Go name: a list of fields, or anything that a field can be.",
	value: bind(typesForm(), func(p *protocolDraft) *[]Field { return &p.Types }),
}})

func checkProtocol(_ *reader, b block[protocolDraft]) Protocol {
	p := b.val.Protocol
	p.Phases = slices.Insert(p.Phases, 0, b.val.own)
	for i := range p.Phases {
		if phase := &p.Phases[i]; phase.Reply.Value == "" {
			phase.Reply = phase.Request
		}
	}
	if !b.has("output") {
		p.Output = p.Name
	}
	p.FramingPos, p.MaxFramePos = b.keys["framing"].value, b.keys["max_frame"].value
	return p
}

var lowerName = regexp.MustCompile(`^[a-z][a-z0-9]*(_[a-z0-9]+)*$`)

var packageNameForm = single(shape{kind: "name", example: "modbus", schema: matching(lowerName.String())}, func(v Value) (Text, error) {
	if !lowerName.MatchString(v.Text) || token.IsKeyword(v.Text) || v.Text == "main" {
		return Text{}, v.expected("a name for a Go package, in lower case, such as modbus")
	}
	return Text{v.Text, v.Pos}, nil
})

var typeNameForm = single(shape{kind: "name", example: "Request", schema: typed("string")}, func(v Value) (Text, error) {
	return v.line("the name of one of the protocol's types")
})

// MaxFrame is the most that a protocol's max_frame can be. Sums of two such sizes fit in 31 bits.
const MaxFrame = 512 << 20

var frameSizeForm = single(shape{kind: "size", schema: anyOf(integerSchema(1, MaxFrame), matching(startsWithNumber))}, func(v Value) (int, error) {
	n, err := v.Int()
	if err == nil && (n < 1 || n > MaxFrame) {
		err = v.expected("a size from 1 byte to 512MiB")
	}
	return int(n), err
})

var phaseSection = newSection("a phase", []key[Phase]{{
	name: "request", required: true,
	doc:   "As for the protocol.",
	value: bind(typeNameForm, func(p *Phase) *Text { return &p.Request }),
}, {
	name:  "reply",
	doc:   "As for the protocol.",
	value: bind(typeNameForm, func(p *Phase) *Text { return &p.Reply }),
}})

func phasesForm() form[[]Phase] {
	return named(checked(phaseSection, valueOf), "{startup: {request: Startup}}", func(r *reader, p *Phase, name Text) {
		p.Name = name
		if !lowerName.MatchString(name.Value) {
			r.Errorf(name.Pos, "%s cannot be the name of a phase", quote(name.Value)).Hintf("write it in lower case, as in startup")
		}
	})
}

// named is the form of a mapping whose keys are names of the user's choice.
func named[V any](each form[V], example string, name func(*reader, *V, Text)) form[[]V] {
	s := shape{kind: "mapping", example: example, section: each.section, schema: mappingSchema(each.schema)}
	return form[[]V]{s, func(r *reader, key string, v Value) ([]V, bool) {
		if v.Kind != Mapping {
			r.mismatch(key, v, "a mapping").Hintf("write it as in %s", example)
			return nil, false
		}
		var all []V
		for _, e := range r.distinct(v.Entries, func(e Entry) string { return e.Key.Value }) {
			if !r.admits(key, e.Value, each.shape) {
				continue
			}
			if got, ok := each.read(r, quote(e.Key.Value), e.Value); ok {
				name(r, &got, e.Key)
				all = append(all, got)
			}
		}
		return all, true
	}}
}

var delimiterSection = newSection("a protocol's framing", []key[Delimiter]{{
	name:  "start",
	doc:   "The byte before each frame. It may be the same as `end`.",
	value: bind(literalForm("byte"), func(d *Delimiter) *Value { return &d.Start }),
}, {
	name: "end", required: true,
	doc:   "The byte after each frame.",
	value: bind(literalForm("byte").like("0x7e"), func(d *Delimiter) *Value { return &d.End }),
}, {
	name:  "escapes",
	doc:   "For each byte that cannot be in a frame, the two that stand for it.",
	value: bind(armsForm("{0x7e: [0x7d, 2], 0x7d: [0x7d, 1]}", literalSchema), func(d *Delimiter) *[]Arm { return &d.Escapes }),
}})

func framingForm() form[Protocol] {
	word, delimited := oneOf(FramingSized, FramingResync, FramingDatagram), delimiterSection.form()
	s := shape{kind: "word or section", schema: anyOf(word.schema, delimited.schema), section: delimited.section}
	return form[Protocol]{s, func(r *reader, key string, v Value) (Protocol, bool) {
		if v.Kind != Mapping {
			framing, ok := word.read(r, key, v)
			return Protocol{Framing: framing}, ok
		}
		b, ok := delimited.read(r, key, v)
		return Protocol{Framing: FramingDelimited, Delimiter: b.val}, ok
	}}
}
