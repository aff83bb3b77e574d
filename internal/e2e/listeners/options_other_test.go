//go:build !darwin

package listeners

import "golang.org/x/sys/unix"

const keepAliveIdle, lingerSeconds = unix.TCP_KEEPIDLE, unix.SO_LINGER
