package spec

// Quoted reports whether a scalar is written in quotes, or as a block. That tells
// a route's literal key from the name of a constant.
func (v Value) Quoted() bool { return v.quoted }
