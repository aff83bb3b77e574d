package admin

// Looks counts the times that the stall detector has woken from its timer.
func (s *Server) Looks() int64 { return s.detector.looks.Load() }
