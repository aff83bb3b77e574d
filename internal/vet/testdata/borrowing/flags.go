package borrowing

import "bytes"

type Flags struct {
	Copy, Unset bool
	changing    bool
}

func keepCopyIf(b []byte, copied bool) {
	if copied {
		b = bytes.Clone(b)
	}
	kept = b // want b is borrowed
}

func (f *Flags) OnMessage(_ conn, b []byte) error {
	keepCopyIf(b, true)
	keepCopyIf(b, false)
	kept = copyIf(false, b)   // want is borrowed
	kept = copyIf(f.Unset, b) // want is borrowed
	kept = copyIf(!f.Copy, b) // want is borrowed
	kept = copyIf(f.Copy, b)
	kept = copyIf(f.changing, b)
	f.changing = true
	return nil
}
