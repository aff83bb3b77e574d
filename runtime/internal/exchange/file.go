package exchange

import "github.com/loopgen/loopgen/runtime/internal/buffer"

// A FileSender is a [Driver] that can have the kernel send a file as a part of a body.
type FileSender interface {
	// SendsFiles reports whether nothing on this connection has to see the bytes.
	SendsFiles() bool
	// Coding reports whether the bytes of the response that has begun have to be seen after all.
	Coding() bool
	// SendFile adds size bytes to a response that has begun, and that has a body. It has
	// f released exactly once, even if it fails.
	SendFile(f buffer.File, size int) error
}

// FileSender returns the exchange's, or nil if files have to be copied.
func (x *Exchange) FileSender() FileSender {
	if s, ok := x.Driver.(FileSender); ok && s.SendsFiles() {
		return s
	}
	return nil
}
