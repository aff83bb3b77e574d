//go:build !linux

package kerneltest

var kernels = []Kernel{Native}

func useBSDDoubles() (undoSockets func()) { panic("kerneltest: the BSD doubles need Linux") }
