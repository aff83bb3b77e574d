//go:build interop

package modbus_test

import (
	"net"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/internal/testkit"
)

// mbpoll's tables.
const (
	coils          = "0"
	inputs         = "1"
	inputRegisters = "3"
	registers      = "4"
)

var valueLine = regexp.MustCompile(`(?m)^\[\d+\]:\s+(\S+)`)

type device struct {
	t    *testing.T
	port string
}

func start(t *testing.T) device {
	rig.Need(t, "mbpoll")
	_, port, err := net.SplitHostPort(rig.Example(t, "modbus").Addr("plc").String())
	testkit.Must(t, err)
	return device{t, port}
}

func (d device) args(table string, address int, more ...string) []string {
	return append([]string{"-1", "-0", "-o", "10", "-p", d.port, "-t", table, "-r", strconv.Itoa(address)}, more...)
}

// write uses function 5 or 6 for one value, and 15 or 16 for more.
func (d device) write(table string, address int, values ...string) {
	d.t.Helper()
	rig.Output(d.t, "", "mbpoll", append(d.args(table, address, "127.0.0.1"), values...)...)
}

func (d device) expect(table string, address int, want ...string) {
	d.t.Helper()
	out := rig.Output(d.t, "", "mbpoll", d.args(table, address, "-c", strconv.Itoa(len(want)), "127.0.0.1")...)
	var got []string
	for _, m := range valueLine.FindAllStringSubmatch(out, -1) {
		got = append(got, m[1])
	}
	if !slices.Equal(got, want) {
		d.t.Errorf("table %s at %d: want %v, but got:\n%s", table, address, want, out)
	}
}

func (d device) refuses(exception string, args []string) {
	d.t.Helper()
	out, _ := exec.CommandContext(d.t.Context(), "mbpoll", args...).CombinedOutput() // its status differs by the function
	if !strings.Contains(string(out), exception) {
		d.t.Errorf("%v: want %q, but got:\n%s", args, exception, out)
	}
}

func TestMbpoll(t *testing.T) {
	d := start(t)

	d.expect(registers, 0, slices.Repeat([]string{"0"}, 125)...)
	d.write(registers, 10, "1", "258", "32767")
	d.write(registers, 13, "7")
	d.expect(registers, 9, "0", "1", "258", "32767", "7", "0")
	d.expect(inputRegisters, 11, "258", "32767")
	d.write(registers+":float", 20, "1.5")
	d.expect(registers+":float", 20, "1.5")
	most := slices.Repeat([]string{"1", "2", "3"}, 41)
	d.write(registers, 65536-len(most), most...)
	d.expect(registers, 65536-len(most), most...)

	d.write(coils, 5, strings.Fields("1 0 1 1 0 0 1 1 1 0 1")...)
	d.write(coils, 5, "0")
	d.write(coils, 6, "1")
	d.expect(coils, 4, strings.Fields("0 0 1 1 1 0 0 1 1 1 0 1 0")...)
	d.expect(inputs, 13, "1", "0", "1")

	for _, table := range []string{coils, inputs, inputRegisters, registers} {
		d.refuses("Illegal data address", d.args(table, 65535, "-c", "2", "127.0.0.1"))
	}
	for _, table := range []string{coils, registers} {
		d.refuses("Illegal data address", d.args(table, 65535, "127.0.0.1", "1", "1"))
	}
}
