// Package postgres tests a description of PostgreSQL's protocol 3.0, as far as simple
// queries. The directory server has the spec and a server, and pg has the package that
// the spec writes.
package postgres
