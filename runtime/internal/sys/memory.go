package sys

import "runtime/debug"

// MemoryLimit returns the least of GOMEMLIMIT, the container's limit and the
// machine's memory, in bytes, or math.MaxInt64 if none is known. It reads files,
// so it is not for a loop to call.
func MemoryLimit() int64 { return min(debug.SetMemoryLimit(-1), systemMemory()) }
