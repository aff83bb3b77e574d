package rig

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
)

// A Browser is one tab of headless Chromium, driven by the DevTools protocol on a pipe.
type Browser struct {
	t       *testing.T
	to      *os.File
	from    *bufio.Reader
	session string
	lastID  int
}

type object = map[string]any

// A result has the fields that the test uses of any command's.
type result struct {
	TargetID, SessionID string
	Result              struct{ Value string }
	ExceptionDetails    json.RawMessage
}

// OpenBrowser runs Chromium, with any further flags, until the end of the test.
func OpenBrowser(t *testing.T, url string, flags ...string) *Browser {
	Need(t, "chromium")
	commands, to, err := os.Pipe()
	testkit.Must(t, err)
	from, replies, err := os.Pipe()
	testkit.Must(t, err)
	t.Cleanup(func() { _ = from.Close() })
	testkit.Must(t, from.SetReadDeadline(time.Now().Add(4*testkit.Patience)))

	home := t.TempDir()
	cmd := exec.Command("chromium", "--headless", "--remote-debugging-pipe", "--user-data-dir="+home,
		"--no-sandbox", // which cannot start as root, or in most containers
		"--disable-gpu", "--disable-dev-shm-usage", "--disable-breakpad", "--no-first-run",
		// It has nothing to do but the test, and can reach nothing but loopback.
		"--disable-background-networking", "--disable-component-update", "--disable-extensions", "--disable-sync",
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "about:blank")
	cmd.Args = append(cmd.Args, flags...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home}
	cmd.ExtraFiles = []*os.File{commands, replies}
	process := testkit.RunCommand(t, cmd)
	testkit.Must(t, commands.Close())
	testkit.Must(t, replies.Close())
	t.Cleanup(func() { // it ends with its pipe, and takes its children along
		_ = to.Close()
		process.ExitCode()
	})

	b := &Browser{t: t, to: to, from: bufio.NewReader(from)}
	tab := b.call("Target.createTarget", object{"url": "about:blank"})
	b.session = b.call("Target.attachToTarget", object{"targetId": tab.TargetID, "flatten": true}).SessionID
	if url != "about:blank" { // or the tab's page would be replaced under a script that had begun
		b.Navigate(url)
	}
	return b
}

// Navigate starts to load a page.
func (b *Browser) Navigate(url string) { b.call("Page.navigate", object{"url": url}) }

func (b *Browser) call(method string, params object) result {
	b.t.Helper()
	b.lastID++
	command := object{"id": b.lastID, "method": method, "params": params}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	text, err := json.Marshal(command)
	testkit.Must(b.t, err)
	_, err = b.to.Write(append(text, 0))
	testkit.Must(b.t, err)
	for {
		var reply struct {
			ID     int
			Result result
			Error  json.RawMessage
		}
		text, err := b.from.ReadBytes(0)
		testkit.Must(b.t, err)
		testkit.Must(b.t, json.Unmarshal(text[:len(text)-1], &reply))
		if reply.Error != nil || reply.Result.ExceptionDetails != nil {
			b.t.Fatalf("%s: %s", method, text)
		} else if reply.ID == b.lastID {
			return reply.Result
		}
	}
}

// Eval returns the string that an expression, or its promise, yields.
func (b *Browser) Eval(expression string) string {
	b.t.Helper()
	return b.call("Runtime.evaluate", object{"expression": expression, "awaitPromise": true}).Result.Value
}

// Await waits until an element has that text.
func (b *Browser) Await(selector, text string) {
	b.t.Helper()
	testkit.Eventually(b.t, selector+" to say "+text, func() bool {
		return b.Eval(`document.querySelector("`+selector+`")?.textContent`) == text
	})
}

// Enter types a line.
func (b *Browser) Enter(text string) {
	b.t.Helper()
	b.Eval(`document.querySelector("input").focus()`)
	b.call("Input.insertText", object{"text": text})
	b.call("Input.dispatchKeyEvent", object{"type": "keyDown", "key": "Enter", "text": "\r"})
}
