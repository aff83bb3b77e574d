// Package middleware tests net/http middleware around the routes of a generated server.
package middleware
