package vet

import (
	"go/types"
	"path"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/gotype"
)

// A set names functions. For each package, or type in a package, it has patterns
// that are separated by spaces.
type set map[string]string

func (s set) has(f *types.Func) bool {
	if f == nil || f.Pkg() == nil {
		return false
	}
	owner := f.Pkg().Path()
	if receiver := f.Signature().Recv(); receiver != nil {
		t, _ := gotype.Deref(receiver.Type())
		named, ok := types.Unalias(t).(*types.Named)
		if !ok {
			return false
		}
		owner += "." + named.Obj().Name()
	}
	return slices.ContainsFunc(strings.Fields(s[owner]), func(pattern string) bool {
		matches, _ := path.Match(pattern, f.Name())
		return matches
	})
}

const (
	useAwait = "move it into the work of c.Await, or into a Serve method"
	useAfter = "use c.After to go on later"
	queries  = "Begin* Exec* Ping* Prepare* Query*"
)

// blockers wait for something other than the CPU. What merely may, such as
// a lock or a write to a log, is left out.
var blockers = []struct {
	set
	fix string
}{
	{set{"time": "Sleep"}, useAfter},
	{set{
		"net": "Dial DialTimeout DialTCP", "net.Dialer": "Dial DialContext DialTCP",
		"crypto/tls": "Dial*", "crypto/tls.Dialer": "Dial*",
	}, "dial an entry of clients: with a loop.Dialer, or move it into the work of c.Await"},
	{set{
		"database/sql.DB": queries + " Conn", "database/sql.Conn": queries,
		"database/sql.Tx": queries + " Commit Rollback", "database/sql.Stmt": queries,

		"net/http": "Get Head Post*", "net/http.Client": "Do Get Head Post*",
		"net/http.Transport": "RoundTrip", "net/http.RoundTripper": "RoundTrip",
		"net/rpc": "Dial*", "net/rpc.Client": "Call", "net/smtp": "Dial SendMail",

		"net": "Lookup*", "net.Resolver": "Lookup*",
		"net.Conn": "Read", "net.conn": "Read", "net.Listener": "Accept", "crypto/tls.Conn": "Handshake* Read",

		"os": "ReadDir ReadFile WriteFile", "os.File": "Sync", "os.Process": "Wait",
		"os/exec.Cmd": "CombinedOutput Output Run Wait",

		"sync.WaitGroup": "Wait", "sync.Cond": "Wait", "golang.org/x/sync/errgroup.Group": "Wait",
		gotype.Loop: "InvokeAll InvokeAny", gotype.Loop + ".Future": "Wait", gotype.Loop + ".Group": "Wait",
	}, useAwait},
}

var (
	await     = set{gotype.Loop + ".Conn": "Await"}
	write     = set{gotype.Loop + ".Conn": "Write"}
	send      = set{gotype.Loop + ".Ref": "Send"}
	loopIndex = set{gotype.Loop + ".Each": "Index"}
	timer     = set{"time": "After"}

	// schedulers run their function on a loop, after the caller has returned.
	schedulers = set{
		gotype.Loop: "Schedule Submit", gotype.Loop + ".Loop": "Execute Schedule* TryExecute",
		gotype.Loop + ".Conn": "After SetFarewell", gotype.Loop + ".Ref": "Do", gotype.Loop + ".Each": "Broadcast Do",
	}
	// crossers are the schedulers whose loop is not, as a rule, the caller's.
	crossers = set{gotype.Loop + ".Each": "Broadcast Do"}
	// spawners run theirs on another goroutine.
	spawners = set{"time": "AfterFunc", "context": "AfterFunc", "sync.WaitGroup": "Go", "golang.org/x/sync/errgroup.Group": "Go"}
	// inliners run theirs before they return.
	inliners = set{"slices": "ContainsFunc DeleteFunc IndexFunc Sort*", "sort": "Slice*", "sync.Once": "Do", "sync.Map": "Range"}

	// adopters make their last argument the handler of a connection.
	adopters = set{gotype.Loop + ".Dialer": "Dial", gotype.Loop + ".Switcher": "Switch"}
	// containers keep their last argument in their receiver.
	containers = set{
		"sync.Map": "LoadOrStore Store Swap", "container/list.List": "PushBack PushFront",
		"sync/atomic.Value": "Store Swap", "sync/atomic.Pointer": "Store Swap",
	}

	// slicers return parts of their first argument, or something that holds it.
	slicers = set{"bytes": "Cut* Fields* Lines NewBuffer NewReader Split* Trim*", "regexp.Regexp": "Find*", "slices": "Chunk Clip Values"}
	// shallow ones copy a list, and not what its elements point to.
	shallow = set{"slices": "Clone Collect", "maps": "Clone"}
)

// isStandard reports whether f is of the standard library or the runtime, neither
// of which replaces the bytes in what it is given.
func isStandard(f *types.Func) bool {
	if f.Pkg() == nil {
		return true
	}
	first, _, _ := strings.Cut(f.Pkg().Path(), "/")
	return !strings.Contains(first, ".") || f.Pkg().Path() == gotype.Loop
}
