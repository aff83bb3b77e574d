// Package memory tests HTTP, net/http routes, WebSocket and RESP under the memory
// budget, with messages larger than the other limits, and with files.
//
// Two generated servers share the handlers in the directory handler: tight has a small
// max_buffered, and roomy has the default settings.
package memory
