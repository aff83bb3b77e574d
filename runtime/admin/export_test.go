package admin

const MaxConnections = maxConnections

var (
	SplitAddress = splitAddress
	NewCollector = newCollector
)

// Looks counts the times that the stall detector has woken from its timer.
func (s *Server) Looks() int64 { return s.detector.looks.Load() }
