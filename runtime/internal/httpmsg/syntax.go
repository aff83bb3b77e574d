package httpmsg

// The classes of a byte.
const (
	TokenByte      = 1 << iota // of a method or a field's name
	LowerTokenByte             // of a name in HTTP/2
	HostByte
	PathByte // that net/url leaves as it is in a path; not the slash or the percent sign
	SlashByte
)

var classes = func() (table [256]uint8) {
	const alphanumeric = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	for class, members := range map[uint8]string{
		TokenByte: "!#$%&'*+-.^_`|~",
		HostByte:  "!$%&'()*+,-.:;=[]_~",
		PathByte:  "!$&'()*+,-.:;=@[]_~",
	} {
		for _, b := range []byte(alphanumeric + members) {
			table[b] |= class
		}
	}
	table['/'] = SlashByte
	for b, class := range table {
		if class&TokenByte != 0 && (b < 'A' || b > 'Z') {
			table[b] |= LowerTokenByte
		}
	}
	return table
}()

// Prefix returns how many bytes at the front of s are of the class.
func Prefix[S string | []byte](s S, class uint8) int {
	for i := range len(s) {
		if classes[s[i]]&class == 0 {
			return i
		}
	}
	return len(s)
}

// All reports whether every byte of b is of the class.
func All(b []byte, class uint8) bool {
	i := 0
	for ; i < len(b)-3; i += 4 {
		class &= classes[b[i]] & classes[b[i+1]] & classes[b[i+2]] & classes[b[i+3]]
	}
	for ; i < len(b); i++ {
		class &= classes[b[i]]
	}
	return class != 0
}

// IsSpace reports whether b is a space or a tab.
func IsSpace(b byte) bool { return b == ' ' || b == '\t' }

// Trim removes the spaces and tabs around b.
func Trim[S string | []byte](b S) S {
	for len(b) > 0 && IsSpace(b[0]) {
		b = b[1:]
	}
	for len(b) > 0 && IsSpace(b[len(b)-1]) {
		b = b[:len(b)-1]
	}
	return b
}

// EqualFold ignores the case of ASCII letters only: Unicode's folding would take
// the Kelvin sign for the k in chunked.
func EqualFold[S string | []byte](a S, b string) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range len(b) {
		if x, y := a[i], b[i]; x != y && (x^y != 'a'-'A' || x|y < 'a' || x|y > 'z') {
			return false
		}
	}
	return true
}

// HasToken reports whether a list with commas has the token, in any case.
func HasToken[S string | []byte](list S, token string) bool {
	for begin, end := 0, 0; end <= len(list); end++ {
		if end == len(list) || list[end] == ',' {
			if EqualFold(Trim(list[begin:end]), token) {
				return true
			}
			begin = end + 1
		}
	}
	return false
}

// ParseLength reads a Content-Length, or returns -1.
func ParseLength[S string | []byte](digits S) int64 {
	if len(digits) == 0 || len(digits) > 18 { // so that it cannot overflow
		return -1
	}
	var n int64
	for i := range len(digits) {
		if digits[i]-'0' > 9 {
			return -1
		}
		n = n*10 + int64(digits[i]-'0')
	}
	return n
}

// Unhex returns the value of a hexadecimal digit, or -1.
func Unhex(b byte) int {
	switch {
	case b-'0' <= 9:
		return int(b - '0')
	case b|0x20-'a' <= 'f'-'a':
		return int(b|0x20-'a') + 10
	}
	return -1
}
