package plan

// Protocols returns the ALPN names of what the listener's codec speaks, or nil if
// it has none.
func (l *Listener) Protocols() []string { return l.Pipeline.Handlers[0].traits("Decode").ALPN }
