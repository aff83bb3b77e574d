// Package websocket is codec: websocket, the server's side of RFC 6455. It does not
// import net/http. Compression is in package deflate.
//
// The codec begins one of a listener's upgrades:, to which an HTTP route moves its
// connection with [Upgrade]. Handlers then take and write whole [Message] values.
// The codec joins fragments, answers and sends pings, and ends every connection that
// is not aborted with a Close frame: see [CloseError].
package websocket
