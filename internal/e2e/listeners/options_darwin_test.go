package listeners

import "golang.org/x/sys/unix"

const keepAliveIdle, lingerSeconds = unix.TCP_KEEPALIVE, unix.SO_LINGER_SEC
