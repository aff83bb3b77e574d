// Command gateway keeps devices connected, and lets operators send them commands.
//
//	mkdir tokens && echo secret > tokens/7
//	gateway -tokens tokens &
//	printf '\0\13\1\0\0\0\7secret' | nc 127.0.0.1 9000 | cat -v &  # device 7
//	echo 7 reboot | nc 127.0.0.1 9001
//
// A device's frame is a big-endian length of two bytes, then an op and a body,
// as the spec describes. A device has 10 seconds to log in, and then pings
// every 30. A second login with its ID displaces it.
//
// An operator sends lines of "ID COMMAND". Each is answered with "queued",
// "offline" or "busy". Devices acknowledge nothing, so one that is just going
// away can miss a queued command.
//
// Tokens travel in the clear: outside a private network, give the listener tls.
package main

import (
	"bytes"
	"context"
	"crypto/subtle"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/loopgen/loopgen/examples/gateway/packet"
	"github.com/loopgen/loopgen/generated/gateway"
)

//go:generate go tool loopgen generate

func main() {
	dir := flag.String("tokens", "", "find each device's token in this `directory`, in a file named by its ID")
	gateway.Main(func(config *gateway.Config) error {
		if info, err := os.Stat(*dir); err != nil || !info.IsDir() {
			return fmt.Errorf("-tokens must name a directory, not %q", *dir)
		}
		config.Accounts = tokenFiles(*dir)
		return nil
	})
}

// tokenFiles is a directory where a real gateway would have a database.
type tokenFiles string

func (dir tokenFiles) Check(_ context.Context, id packet.ID, token []byte) (bool, error) {
	want, err := os.ReadFile(filepath.Join(string(dir), fmt.Sprint(id)))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	want = bytes.TrimSpace(want)
	return len(want) > 0 && subtle.ConstantTimeCompare(token, want) == 1, err
}
