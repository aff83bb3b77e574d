package spec

import (
	"go/token"
	"maps"
	"regexp"
	"slices"
	"testing"
)

// withoutKeys returns fields as a literal would have them, and notes which keys they had.
func withoutKeys(fields []Field, keys map[string]token.Position) []Field {
	for i, f := range fields {
		maps.Copy(keys, f.Keys)
		fields[i].Keys, fields[i].Fields = nil, withoutKeys(f.Fields, keys)
		if f.List != nil {
			*f.List = withoutKeys([]Field{*f.List}, keys)[0]
		}
	}
	return fields
}

func TestProtocols(t *testing.T) {
	s := parse(t, readFile(t, "testdata/protocols.yaml"))
	checkSame(t, s.HasServer(), false)
	checkSame(t, s.Codecs(), []string{"track", "track.login", "track.bare", "ping"})
	keys := map[string]token.Position{}
	for _, p := range s.Protocols {
		withoutKeys(p.Types, keys)
	}
	checkSame(t, slices.Sorted(maps.Keys(keys)), slices.Sorted(slices.Values(fieldSection.names)))

	arm := func(key, value string) Arm { return Arm{word(key), word(value)} }
	blank := text("_")
	checkSame(t, s.Protocols, []Protocol{{
		Name: text("track"), Output: text("wire/track"), Order: LittleEndian, MaxFrame: 4096, Framing: FramingDelimited,
		Phases:    []Phase{{text(""), text("Report"), text("Ack")}, {text("login"), text("Hello"), text("Ack")}, {text("bare"), text("Ack"), text("Ack")}},
		Delimiter: Delimiter{word("0x7e"), word("0x7f"), []Arm{{word("0x7e"), Value{Kind: List, Items: []Value{word("0x7d"), word("2")}}}}},
		Types: []Field{{Name: text("Report"), Fields: []Field{
			{Name: blank, Type: text("u16"), Const: word("0xcafe")},
			{Name: text("size"), Type: text("u16"), SizeOf: text("rest"), Adjust: word("-2"), Min: word("2"), Max: word("900")},
			{Name: blank, Type: text("u8"), CountOf: text("flags")},
			{Name: text("flags"), List: &Field{Type: text("flag")}, Order: BigEndian},
			{Name: text("kind"), Type: text("Kind")},
			{Name: text("body"), Switch: text("kind"), Cases: []Arm{arm("1", "Hello"), arm("2", "Hello"), arm("4..9", "Ack")}, Default: text("bytes"), ByPointer: []Text{text("Hello")}},
			{Name: text("peer"), GoType: &TypeRef{Package: "net/netip", Name: "Addr"}, Size: word("4"), If: text("kind > 1"), Doc: text("Who sent it.")},
			{Name: blank, Type: text("u16"), Checksum: text("crc16_x25"), SumsRange: text("size..peer")},
			{Name: blank, Type: text("u8"), GoSum: &TypeRef{Package: "./sums", Name: "Own"}},
		}}, {Name: text("Hello"), Fields: []Field{
			{Name: text("name"), Type: text("text"), Size: word("8"), Pad: word("0")},
			{Name: text("tags"), List: &Field{Type: text("text"), Until: word("0")}, Count: word("i8"), Absent: word("-1")},
		}},
			{Name: text("Kind"), Type: text("u8"), Values: []Arm{arm("Low", "1")}, Strict: true},
			{Name: text("Ack"), Doc: text("An Ack has nothing.")},
		},
	}, {
		Name: text("ping"), Output: text("ping"), Order: BigEndian, Framing: FramingSized,
		Phases: []Phase{{Request: text("Ping"), Reply: text("Ping")}}, Types: []Field{{Name: text("Ping")}},
	}})
}

func TestSchemaOffersTheBuiltInsAndAdmitsAProtocol(t *testing.T) {
	choices := decodeSchema(t, Schema()).Properties["listeners"].Items.Properties["handlers"].Items.Properties["codec"].AnyOf
	checkSame(t, slices.Contains(choices[0].Enum, "length_field"), true)
	for name, want := range map[string]bool{"gt06": true, "my_pg.startup": true, "./handler.Frames": false, "handler.Frames": false} {
		checkSame(t, regexp.MustCompile(choices[1].Pattern).MatchString(name), want)
	}
}
