// Package openapi tests the document of a server that has each kind of route and type.
// bench/interop/openapi holds the server to that document, with others' validators.
package openapi
