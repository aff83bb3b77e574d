package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/loopgen/loopgen/generated/gateway"
	"github.com/loopgen/loopgen/internal/testkit"
)

func serve(t *testing.T) *gateway.Server {
	testkit.NoLeaks(t)
	srv, err := gateway.New(gateway.Config{
		DevicesAddr: "127.0.0.1:0", OperatorsAddr: "127.0.0.1:0", Threads: 4,
		Accounts: accounts{}, Logger: testkit.NewLog(t).Logger(),
	})
	testkit.Must(t, err)
	testkit.Start(t, srv)
	return srv
}

func TestOneOfManyRivalLoginsStays(t *testing.T) {
	srv := serve(t)
	rivals := make([]*testkit.Client, 32)
	for i := range rivals {
		rivals[i] = testkit.Dial(t, srv.DevicesAddr())
	}
	for l := range srv.WorkerGroup().Loops() {
		testkit.Eventually(t, l.Name()+" has a rival", func() bool { return l.Connections() > 0 })
	}
	for _, c := range rivals {
		c.Send(login(7, "good"))
	}
	for _, c := range rivals {
		c.Expect(welcome)
	}
	operator := testkit.Dial(t, srv.OperatorsAddr())
	operator.Send("7 you are the only one\n")
	operator.Expect("queued\n")
	won, lost := command("you are the only one")[:3], bye("logged in elsewhere")
	winners := 0
	for _, c := range rivals {
		header := make([]byte, 3)
		_, err := io.ReadFull(c, header)
		testkit.Must(t, err)
		if string(header) == won {
			winners++
			c.Send(ping)
			c.Expect("you are the only one" + pong)
		} else if got := string(header) + c.Rest(); got != lost {
			t.Errorf("got %q, want %q", got, lost)
		}
	}
	if winners != 1 {
		t.Errorf("%d connections got the command", winners)
	}
}

func TestCommandsReachEachDeviceInOrder(t *testing.T) {
	const each = 200
	srv := serve(t)
	devices := make([]*testkit.Client, 8)
	for id := range devices {
		devices[id] = testkit.Dial(t, srv.DevicesAddr())
		devices[id].Send(login(uint32(id), "good"))
		devices[id].Expect(welcome)
	}
	var script strings.Builder
	for i := range each * len(devices) {
		fmt.Fprintln(&script, i%len(devices), i)
	}
	operator := testkit.Dial(t, srv.OperatorsAddr())
	operator.Send(script.String())
	operator.Expect(strings.Repeat("queued\n", each*len(devices)))
	for i := range each * len(devices) {
		devices[i%len(devices)].Expect(command(fmt.Sprint(i)))
	}
}

func TestProgram(t *testing.T) {
	program, dir := testkit.Build(t, "."), t.TempDir()
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "7"), []byte("secret\n"), 0o600))
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "8"), nil, 0o600))
	testkit.Must(t, os.Mkdir(filepath.Join(dir, "9"), 0o700))
	listen := []string{"-listen", "devices=127.0.0.1:0", "-listen", "operators=127.0.0.1:0"}

	p := testkit.Run(t, program, append(listen, "-tokens", dir)...)
	for sent, want := range map[string]string{
		login(7, "secret"): welcome,
		login(7, "secre"):  bye("wrong ID or token"),
		login(6, "secret"): bye("wrong ID or token"),
		login(8, ""):       bye("wrong ID or token"),
		login(9, "secret"): bye("try again later"),
	} {
		c := testkit.Dial(t, p.Addr("devices"))
		c.Send(sent)
		c.Expect(want)
		testkit.Must(t, c.Close())
	}
	p.Log.Await(t, "cannot check a login")
	testkit.Must(t, p.Process.Signal(syscall.SIGTERM))
	if code := p.ExitCode(); code != 0 {
		t.Errorf("exit code %d", code)
	}

	p = testkit.Run(t, program, listen...)
	p.Log.Await(t, "-tokens must name a directory")
	if code := p.ExitCode(); code != 1 {
		t.Errorf("without -tokens: exit code %d", code)
	}
}
