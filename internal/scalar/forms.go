package scalar

import (
	"fmt"
	"io/fs"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
)

func between(text string, low, high int, want string) (int, error) {
	n, err := Int(text)
	if err == nil && (n < int64(low) || n > int64(high)) {
		err = Expected(text, want)
	}
	return int(n), err
}

// Integer returns a reader of the numbers from low to high.
func Integer(low, high int) func(string) (int, error) {
	want := fmt.Sprintf("a number from %d to %d", low, high)
	return func(text string) (int, error) {
		if !strings.ContainsFunc(Word(text), unicode.IsDigit) {
			return 0, Expected(text, want)
		}
		return between(text, low, high, want)
	}
}

// Size returns a reader of the sizes from low that a socket option can hold.
func Size(low int) func(string) (int, error) {
	want := fmt.Sprintf("a size of at least %d and below 2GiB", low)
	return func(text string) (int, error) { return between(text, low, math.MaxInt32, want) }
}

// The range of Memory.
const MinMemory, MaxMemory = 1 << 20, min(1<<40, math.MaxInt)

// Memory reads a size that no socket option has to hold.
func Memory(text string) (int, error) {
	return between(text, MinMemory, MaxMemory, "a size from 1MiB to 1024GiB")
}

func durationWhere(text, want string, valid func(time.Duration) bool) (time.Duration, error) {
	d, err := Duration(text)
	if err == nil && !valid(d) {
		err = Expected(text, want)
	}
	return d, err
}

// Delay reads a duration that is not negative.
func Delay(text string) (time.Duration, error) {
	return durationWhere(text, "a duration that is not negative", func(d time.Duration) bool { return d >= 0 })
}

// Timeout reads a duration above 0.
func Timeout(text string) (time.Duration, error) {
	return durationWhere(text, "a duration above 0", func(d time.Duration) bool { return d > 0 })
}

// Seconds reads a socket option's duration. Linux refuses a longer keep-alive.
func Seconds(text string) (time.Duration, error) {
	return durationWhere(text, "whole seconds from 0s to 32767s", func(d time.Duration) bool {
		return d >= 0 && d <= math.MaxInt16*time.Second && d%time.Second == 0
	})
}

// DefaultKeepAlive is what KeepAlive reads true as.
const DefaultKeepAlive = 15 * time.Second

// KeepAlive reads Seconds or a Bool.
func KeepAlive(text string) (time.Duration, error) {
	on, err := Bool(text)
	switch {
	case err != nil || Word(text) == "1": // 1 could be a second or true
		return Seconds(text)
	case on:
		return DefaultKeepAlive, nil
	}
	return 0, nil
}

// MaxThreads is the most loops that a group may have.
const MaxThreads = 1024

// Threads is a number of loops: Fixed, or else PerCPU times GOMAXPROCS.
type Threads struct{ Fixed, PerCPU int }

// ReadThreads reads 0 as the zero Threads, whose meaning depends on the group.
func ReadThreads(text string) (Threads, error) {
	want := fmt.Sprintf("a number from 0 to %d, auto, cpu or a multiple such as 2*cpu", MaxThreads)
	word := Word(text)
	if word == "auto" || word == "cpu" {
		return Threads{PerCPU: 1}, nil
	}
	if factor, unit, ok := strings.Cut(word, "*"); ok && Fold(unit) == "cpu" {
		n, err := between(factor, 1, MaxThreads, want)
		if err != nil {
			return Threads{}, Expected(text, want)
		}
		return Threads{PerCPU: n}, nil
	}
	if strings.IndexAny(word, "+-0123456789") != 0 || strings.Contains(word, "cpu") {
		return Threads{}, Expected(text, want)
	}
	n, err := between(text, 0, MaxThreads, want)
	return Threads{Fixed: n}, err
}

// Line trims a text that is one line and not blank.
func Line(text, want string) (string, error) {
	line := strings.TrimSpace(text)
	if line == "" {
		return "", Expected(text, want)
	}
	if strings.ContainsFunc(line, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) }) {
		return "", fault(text, "must be one line, with no control characters")
	}
	return line, nil
}

// File reads the path of a PEM file.
func File(text string) (string, error) {
	if strings.Contains(text, "-----BEGIN") {
		const problem = "expected the path of a file, but found PEM text"
		return "", &Error{message: problem, rule: problem}
	}
	return Line(text, "the path of a file")
}

// Host reads a host's name.
func Host(text string) (string, error) { return Line(text, "a host name") }

// OctalMode matches what Mode reads.
var OctalMode = regexp.MustCompile(`^(?:0o?)?([0-7]{3})$`)

// Mode reads the permissions of a socket's file, which are octal however they are written.
func Mode(text string) (fs.FileMode, error) {
	digits := OctalMode.FindStringSubmatch(Word(text))
	if digits == nil {
		return 0, Expected(text, "three octal digits, such as 0660")
	}
	mode, err := strconv.ParseUint(digits[1], 8, 9)
	if mode&0o222 == 0 {
		return 0, fault(text, "lets nobody connect, since that takes the permission to write")
	}
	return fs.FileMode(mode), err
}
