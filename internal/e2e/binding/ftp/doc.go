// Package ftp is a server with passive data ports, as FTP has.
package ftp

//go:generate go tool loopgen generate
