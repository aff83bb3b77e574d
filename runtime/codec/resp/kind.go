package resp

import "strconv"

// A Kind is the type of a reply's value.
type Kind byte

// The kinds. Each but the null is the first byte of its value in RESP3.
const (
	KindNull      Kind = 0
	KindSimple    Kind = '+'
	KindError     Kind = '-'
	KindInt       Kind = ':'
	KindBulk      Kind = '$'
	KindVerbatim  Kind = '='
	KindDouble    Kind = ','
	KindBigNumber Kind = '('
	KindBool      Kind = '#'
	KindArray     Kind = '*'
	KindMap       Kind = '%'
	KindSet       Kind = '~'
	KindPush      Kind = '>'
)

// Programs never see these.
const (
	// Of a Reply.
	nullArray Kind = 1
	protocol  Kind = 2
	decoded   Kind = 3

	// On the wire.
	resp3Null Kind = '_'
	bulkError Kind = '!'
	attribute Kind = '|'
)

var kindNames = [...]string{
	KindNull: "null", KindSimple: "simple string", KindError: "error", KindInt: "integer",
	KindBulk: "bulk string", KindVerbatim: "verbatim string", KindDouble: "double", KindBigNumber: "big number",
	KindBool: "boolean", KindArray: "array", KindMap: "map", KindSet: "set", KindPush: "push",
}

func (k Kind) String() string {
	if int(k) < len(kindNames) && kindNames[k] != "" {
		return kindNames[k]
	}
	return "Kind(" + strconv.Itoa(int(k)) + ")"
}

// follow returns how many values follow a header of this kind that states n.
func (k Kind) follow(n int64) int64 {
	switch k {
	case KindArray, KindSet, KindPush:
		return n
	case KindMap, attribute:
		return 2 * n
	}
	return 0
}
