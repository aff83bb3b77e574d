package httpwire

// findFields is findFieldsByWord, with SSE2.
//
//go:noescape
func findFields(in []byte, f *found)
