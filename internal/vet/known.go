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
	{set{gotype.Loop + ".Pool": "Do"}, "use Call, which gives the reply to a function on the loop"},
	{set{gotype.Loop + ".Ref": "SendWait"}, "use Send, or the Conn's Write while it is Writable"},
}

var (
	await     = set{gotype.Loop + ".Conn": "Await"}
	pause     = set{gotype.Loop + ".Conn": "Pause"}
	write     = set{gotype.Loop + ".Conn": "Write", gotype.Loop + ".Reply": "Send", gotype.Loop + ".Pool": "Call"}
	send      = set{gotype.Loop + ".Ref": "Send SendWait", gotype.Loop + ".ReplyRef": "Send"}
	poolCall  = set{gotype.Loop + ".Pool": "Call"}
	loopIndex = set{gotype.Loop + ".Each": "Index"}
	timer     = set{"time": "After"}

	// schedulers run their function on a loop, after the caller has returned.
	schedulers = set{
		gotype.Loop: "Schedule Submit", gotype.Loop + ".Loop": "Execute Schedule* TryExecute",
		gotype.Loop + ".Conn": "After SetFarewell", gotype.Loop + ".Ref": "Do", gotype.Loop + ".Each": "Broadcast Do",
		gotype.Loop + ".Pool": "Call",
	}
	// enders can end a request through its Conn: by a close, or by the error of their function.
	enders = set{gotype.Loop + ".Conn": "Abort After Await Close"}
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

// What the functions of other modules do to memory.
var (
	// unsynchronised are common types that goroutines cannot share.
	unsynchronised = set{
		"bytes.Buffer": "*", "bytes.Reader": "*", "strings.Builder": "*", "strings.Reader": "*",
		"bufio.Reader": "*", "bufio.Scanner": "*", "bufio.Writer": "*", "container/list.List": "*",
		"math/rand.Rand": "*", "math/rand/v2.Rand": "*", "hash.Hash": "*", "hash.Hash32": "*", "hash.Hash64": "*",
		"crypto/cipher.BlockMode": "*", "crypto/cipher.Stream": "*", "crypto/rc4.Cipher": "*",
		"compress/flate.Writer": "*", "compress/gzip.Reader": "*", "compress/gzip.Writer": "*", "compress/zlib.Writer": "*",
		"encoding/csv.Reader": "*", "encoding/csv.Writer": "*", "encoding/gob.Decoder": "*", "encoding/gob.Encoder": "*",
		"encoding/json.Decoder": "*", "encoding/json.Encoder": "*",
	}
	// stateless are those of their methods whose output does not depend on earlier calls.
	stateless  = set{"encoding/json.Encoder": "*", "encoding/csv.Writer": "*", "bufio.Writer": "*", "math/rand.Rand": "*", "math/rand/v2.Rand": "*"}
	mapWriters = set{"net/http.Header": "Add Del Set", "net/url.Values": "Add Del Set"}
	// overwriters write to their first argument, and decoders to the later ones.
	overwriters = set{
		"slices": "Compact* Delete* Insert Replace Reverse Sort SortFunc SortStableFunc", "sort": "Float64s Ints Slice SliceStable Sort Stable Strings",
		"maps": "Copy DeleteFunc Insert", "container/heap": "*", "crypto/rand": "Read", "encoding/hex": "Decode Encode",
		"encoding/binary": "Encode Put*", "encoding/binary.bigEndian": "Put*", "encoding/binary.littleEndian": "Put*", "encoding/binary.ByteOrder": "Put*",
		"encoding/base64.Encoding": "Decode Encode", "crypto/cipher.Stream": "XORKeyStream", "crypto/cipher.AEAD": "Open Seal",
		"encoding/json.Decoder": "Decode", "encoding/gob.Decoder": "Decode", "database/sql.Row": "Scan", "database/sql.Rows": "Scan",
		"io.Reader": "Read", "net.Conn": "Read", "net.conn": "Read", "os.File": "Read ReadAt", "bufio.Reader": "Read", "bytes.Reader": "Read",
	}
	decoders = set{
		"encoding/json": "Unmarshal", "encoding/xml": "Unmarshal", "encoding/binary": "Decode Read", "io": "ReadAtLeast ReadFull",
		"fmt": "Fscan* Sscan*", "database/sql.Row": "Scan", "database/sql.Rows": "Scan",
	}
	// lenders return memory that their receiver still has.
	lenders = set{
		"bytes.Buffer": "AvailableBuffer Bytes Next", "bufio.Scanner": "Bytes",
		"sync.Map": "Load LoadOrStore", "sync/atomic.Value": "Load",
	}
	clip = set{"slices": "Clip"}
	once = set{"sync.Once": "Do"}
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
