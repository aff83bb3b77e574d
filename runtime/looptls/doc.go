// Package looptls runs the standard crypto/tls on event loops. Generated code
// imports it for a spec with tls:, and handlers for [State].
//
// # Files and the tls.Config
//
// A new handshake reads the files again if they were last read over a second ago, so an
// idle server reads nothing. Bad files are logged once. Open connections are not
// affected, and session tickets from before a reload no longer resume.
//
// The server takes a copy of the tls.Config when it starts. Certificates, GetCertificate or
// GetClientCertificate replaces cert and key, which are then not read. ClientCAs, RootCAs,
// ClientAuth, NextProtos, MinVersion and ServerName replace client_ca, ca, client_auth,
// alpn, min_version and server_name. A listener with no certificate from either does not
// start.
//
// What GetConfigForClient returns is filled in the same way, from the tls.Config merged
// with the spec. To let some clients in without the certificate that the spec requires,
// return ClientAuth: tls.VerifyClientCertIfGiven for them.
//
// A key that is the program's own crypto.Signer runs off the loops, as the callbacks do. A
// panic in one is logged, and loses only that connection. Rand, Time and KeyLogWriter count
// as part of the computing, and in TLS 1.3 a ClientSessionCache's Put runs on the loop.
//
// # ALPN
//
// Of NextProtos, a listener offers:
//
//   - Each protocol that the spec's alpn lists
//   - acme-tls/1, to a client that asks for it
//   - On the codecs http, http1 and websocket, http/1.1 and http/1.0, and on the codec
//     http also h2
//   - On other codecs any protocol, except h2 and http/1.1 in a list that has acme-tls/1
//
// If that leaves none, it offers the spec's alpn. With those three codecs, another protocol
// there is an error, unless an upgrade could speak it.
//
// # Handshakes
//
// Handshakes queue for the CPU, and those that have already begun go first. One that is
// waiting for its peer or is in a callback does not count as computing. After the
// handshake, records are decrypted and encrypted on the loop, and the connection has no
// goroutine.
//
//   - A peer that hangs up, as a health check does, is not logged.
//   - Plain HTTP to an HTTP listener with tls: gets a 400 that says the port serves HTTPS.
//   - handshake_timeout is the peer's time for each of its answers: two in most handshakes.
//     Time that the server spends queueing, computing, stalled or stopped is not held
//     against a peer whose answer has arrived.
//   - A connection counts towards max_connections from the accept, and towards
//     max_handshakes from its first byte. Past max_handshakes or handshake_timeout it is
//     reset.
//   - A shutdown closes an accepted connection whose handshake is waiting for the client.
//   - A client's handshake_timeout begins where connect_timeout ends. If a failure discards
//     queued writes, the server gets a reset after the alert. In TLS 1.3 a server refuses a
//     client's certificate only after the handshake, so OnOpen has run.
//
// # STARTTLS
//
//   - Input that the old codec has not taken goes to the handshake, so a ClientHello that
//     did not wait for an answer, like MySQL's, is served. More than 16 KiB of such input
//     fails it.
//   - No idle timeout runs during the handshake. handshake_timeout does, and begins again
//     if the peer has been reading a backlog of plain text.
//   - Switch returns an error if the connection has TLS already, or after CloseWrite. A
//     later upgrade with no tls: keeps the TLS.
//
// bench/interop/postgres/client is a client that uses it.
//
// # The stream
//
// Backpressure, Pause, Await, switching and shutdown work as they do without TLS. What a
// turn of the loop wrote is encrypted together, in as few records as crypto/tls allows.
//
//   - Close and CloseWrite send close_notify after the output. Abort, or a close that
//     discards input, resets without it.
//   - The peer's close_notify is the EOF. The write side stays usable, in TLS 1.2 too.
//   - A FIN with no close_notify inside a message is a decode error, even with
//     partial_at_eof.
//   - A FIN inside a record, a damaged record or an alert is logged, and aborts. OnClose
//     has the error.
//
// In Go 1.26, crypto/tls allocates once or twice for each record that it reads. It keeps a
// read buffer for each connection, which grows to fit the largest record and never shrinks.
//
// make bench ARGS=tls compares a TLS echo with crypto/tls on net. The load has the same
// encryption to do as the server, so read the CPU time of a request beside the rate.
//
// # How it works
//
// The package gives crypto/tls a net.Conn that is only memory, and whose Read returns a
// temporary error when it is empty. An error in a handshake is permanent, so that part
// runs on a goroutine that alternates with the loop. At most GOMAXPROCS - 1 handshakes,
// and at least one, compute at once, and give up their place during a user's callback.
package looptls
