// Package httpmsg is the data and the syntax that every version of HTTP has (RFC
// 9110): a request's head, a response, an error with a status, tokens and targets.
//
// It knows no wire format, connection or clock. Package httpwire fills and reads
// these types for HTTP/1, and package exchange serves them.
package httpmsg
