package main

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/generated/chat"
	"github.com/loopgen/loopgen/internal/testkit"
)

// lobby starts a server with four loops, and brings in members m0, m1...
func lobby(t *testing.T, size int) (members []*testkit.Client) {
	testkit.NoLeaks(t)
	srv, err := chat.New(chat.Config{Addr: "127.0.0.1:0", Threads: 4, Logger: testkit.NewLog(t).Logger()})
	testkit.Must(t, err)
	testkit.Start(t, srv)
	for i := range size {
		c := testkit.Dial(t, srv.Addr())
		c.Expect(prompt)
		c.Send(fmt.Sprintf("m%d\n", i))
		members = append(members, c)
		for _, member := range members {
			member.Expect(fmt.Sprintf("* m%d joined lobby\n", i))
		}
	}
	for l := range srv.WorkerGroup().Loops() {
		if l.Connections() == 0 {
			t.Fatalf("%s has no member", l.Name())
		}
	}
	return members
}

func TestEveryoneHearsEachSpeakerInOrder(t *testing.T) {
	const lines = 200
	members := lobby(t, 8)
	var script strings.Builder
	for i := range lines {
		fmt.Fprintln(&script, i)
	}
	for _, c := range members {
		c.Send(script.String())
	}
	for _, c := range members {
		heard := map[string]int{}
		for range lines * len(members) {
			speaker, text, _ := strings.Cut(c.Line(), ": ")
			if text != fmt.Sprint(heard[speaker]) {
				t.Fatalf("line %d of %s is %q", heard[speaker], speaker, text)
			}
			heard[speaker]++
		}
	}
}

func TestStalledSocketIsDroppedWhileOthersHearAll(t *testing.T) {
	members := lobby(t, 5)
	speaker, stalled, listeners := members[0], members[4], members[:4] // the two share a loop
	padding := strings.Repeat("x", 4000)
	for i, told := 0, 0; told < len(listeners); i++ {
		if i == 16<<10 { // far more than the kernel's buffers take
			t.Fatal("the stalled member was not dropped")
		}
		line := fmt.Sprint(i, padding)
		speaker.Send(line + "\n")
		for _, c := range listeners {
			got := c.Line()
			if got == "* m4 was dropped for not keeping up" {
				told, got = told+1, c.Line()
			}
			if got != "m0: "+line {
				t.Fatalf("line %d is %.40q", i, got)
			}
		}
	}
	if _, err := io.Copy(io.Discard, stalled); err == nil {
		t.Error("the stalled member's stream was cut short, but ended as if whole")
	}
}
