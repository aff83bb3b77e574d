//go:build !audit

package excluded

func (Echo) OnClose(Conn, error) {}
