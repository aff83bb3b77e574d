// Package starttls tests upgrades that begin TLS, and those of clients.
// The generated server is in the directory fixture.
package starttls
