package spec

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// checkReads holds read to its results for good texts, and its errors for bad.
func checkReads[T comparable](t *testing.T, read func(Value) (T, error), good map[string]T, bad map[string]string) {
	t.Helper()
	for text, want := range good {
		if got, err := read(word(text)); err != nil || got != want {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
	for text, want := range bad {
		want = strings.ReplaceAll(want, "TEXT", quote(text))
		if got, err := read(word(text)); err == nil || err.Error() != want {
			t.Errorf("%q: got %v, %v; want the error %s", text, got, err, want)
		}
	}
	for kind, found := range map[Kind]string{Null: "nothing", List: "a list", Mapping: "a mapping"} {
		if _, err := read(Value{Kind: kind}); err == nil || !strings.HasSuffix(err.Error(), ", but found "+found) {
			t.Errorf("%s: got the error %v", found, err)
		}
	}
}

const (
	octal    = "TEXT is ambiguous, as a leading zero may mean octal; drop the zero, or write 0o for octal"
	comma    = "TEXT is ambiguous, as the comma may mark thousands or a fraction; write 1000 or 1.5"
	tooLarge = "TEXT is out of range"
)

func TestBool(t *testing.T) {
	const notBool = "expected true or false, but found TEXT"
	checkReads(t, Value.Bool, map[string]bool{
		"true": true, "YES": true, "y": true, "On": true, "1": true,
		"False": false, "no": false, "N": false, " off ": false, "0": false,
	}, map[string]string{"": notBool, "2": notBool, "ture": notBool})
}

func TestInt(t *testing.T) {
	const notInt, fraction = "expected a whole number or a size such as 64KiB, but found TEXT", "TEXT does not come to a whole number"
	checkReads(t, Value.Int, map[string]int64{
		"0": 0, "-7": -7, "+7": 7, "1_000": 1000, "0x1B": 27, "-0x10": -16, "0o17": 15, "0b101": 5, "2.0": 2, "1e3": 1000,
		"0B": 0, "9 bytes": 9, "64KiB": 65536, "64kb": 65536, "64k": 65536, "64 KB": 65536, "64Ki": 65536, "64\u00a0kB": 65536,
		"1.5MiB": 3 << 19, ".5k": 512, "0.5k": 512, "2G": 2 << 30, "1TiB": 1 << 40,
		"9223372036854775807": math.MaxInt64, "-9223372036854775808": math.MinInt64,
	}, map[string]string{
		"010": octal, "-010": octal, "0_1": octal, "064k": octal, "1,000": comma, "1,5MiB": comma,
		"1.000": "TEXT is ambiguous, as the point may mark thousands or a fraction; write the number without it",
		"1.5":   fraction, "1.1k": fraction, "9223372036854775808": tooLarge, "1e999": tooLarge,
		"": notInt, "k": notInt, "1 000": notInt, "1__0": notInt, "0x_": notInt, "64kbit": notInt, "1/2": notInt, "1e99999999": notInt,
		strings.Repeat("1", 101): notInt,
	})
}

func TestUint(t *testing.T) {
	checkReads(t, Value.Uint,
		map[string]uint64{"0": 0, "1k": 1024, "0xffff_ffff_ffff_ffff": math.MaxUint64},
		map[string]string{"-1": "expected a number that is not negative, but found TEXT", "18446744073709551616": tooLarge})
}

func TestFloat(t *testing.T) {
	const notFloat = "expected a number, but found TEXT"
	checkReads(t, Value.Float,
		map[string]float64{"0.1": 0.1, "-.5": -0.5, "1.": 1, "1.500": 1.5, "1E-3": 0.001, "1_000.5": 1000.5, "0x10": 16, "1k": 1024},
		map[string]string{"010": octal, "0,5": comma, "1e999": tooLarge, ".inf": notFloat, "NaN": notFloat})
}

func TestDuration(t *testing.T) {
	const notDuration = "expected a duration such as 500ms, 90s or 5m, but found TEXT"
	checkReads(t, Value.Duration, map[string]time.Duration{
		"0": 0, "0.0": 0, "90 s": 90 * time.Second, "10 Secs": 10 * time.Second, "5 min": 5 * time.Minute, "5mins": 5 * time.Minute,
		"2 hours": 2 * time.Hour, "2hrs": 2 * time.Hour, "1d": 24 * time.Hour, "1.5 days": 36 * time.Hour, "+1h 30m": 90 * time.Minute,
		"1_000ms": time.Second, "3us": 3000, "3μs": 3000, "1.9ns": 1, "010s": 10 * time.Second,
	}, map[string]string{
		"90": "TEXT needs a unit, as in 90s or 90ms", "1,5s": comma, "1000000d": tooLarge,
		"": notDuration, "-": notDuration, "s": notDuration, "1h30": notDuration, "1 month": notDuration, "1mss": notDuration, "5k": notDuration,
	})
}

func TestDurationReadsWhatGoPrints(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	good := map[string]time.Duration{}
	for range 1000 {
		d := time.Duration(random.Uint64()) >> random.IntN(64)
		good[d.String()] = d
	}
	checkReads(t, Value.Duration, good, nil)
}

func TestFoldAndSnakeCase(t *testing.T) {
	for _, s := range []string{"length_field", "Length_Field", "LENGTH-FIELD", "lengthField", "length field"} {
		if folded, snake := Fold(s), snakeCase(s); folded != "lengthfield" || snake != "length_field" {
			t.Errorf("%q: got %q and %q", s, folded, snake)
		}
	}
}

func TestTypeRef(t *testing.T) {
	const (
		notType  = "expected " + wantType + ", but found TEXT"
		absolute = "TEXT is an absolute path; write one relative to the spec, as in ./handler.Echo"
		pattern  = "TEXT is a pattern for many packages; name one, as in ./handler.Echo"
		badPath  = " is not a valid import path; write the type as in ./handler.Echo or example.com/pkg.Echo"
	)
	checkReads(t, func(v Value) (string, error) {
		ref, err := v.typeRef()
		if err != nil {
			return "", err
		}
		return ref.Package + " " + ref.Name, nil
	}, map[string]string{
		"Echo": ". Echo", "größe": ". größe", "./.Echo": ". Echo", "../.Echo": ".. Echo",
		"./handler.Echo": "./handler Echo", "./a/../b/.Echo": "./b Echo", "../../x.Echo": "../../x Echo", `..\a\b.Echo`: "../a/b Echo",
		"example.com/pkg.Echo": "example.com/pkg Echo", "gopkg.in/x.v3.Echo": "gopkg.in/x.v3 Echo",
	}, map[string]string{
		"": notType, "_": notType, "*Echo": notType, "./handler": notType, "./echo.go": notType, "Box[int]": notType, "a.2fa": notType,
		"/src/x.Echo": absolute, `C:\src\x.Echo`: absolute, `\\host\x.Echo`: absolute, "~/x.Echo": absolute,
		"./....Echo": pattern, "a/.../b.Echo": pattern, "all.Echo": pattern,
		".Echo": `""` + badPath, "-flag.Echo": `"-flag"` + badPath, "file=x.Echo": `"file=x"` + badPath,
		"./a b.Echo": `"./a b"` + badPath, `a.com\b.Echo`: `"a.com\\b"` + badPath, "a.com/b@v1.Echo": `"a.com/b@v1"` + badPath,
		"a\nb.Echo": "TEXT must be one line, with no control characters",
	})
}

func TestDirectory(t *testing.T) {
	const absolute = "TEXT is an absolute path; write one relative to the spec, as in ./generated"
	checkReads(t, func(v Value) (string, error) {
		dir, err := v.directory()
		return dir.Value, err
	}, map[string]string{
		"": "", ".": "", "./": "", "./generated/": "generated", `..\..\out dir`: "../../out dir",
	}, map[string]string{
		"/out": absolute, `D:\out`: absolute,
		"./...":      "TEXT is a pattern for many directories; name one, as in ./generated",
		"out/gen.go": "TEXT is a file; name the directory that it goes in",
	})
}
