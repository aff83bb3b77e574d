// Package listeners tests how a spec's groups, listeners and clients are put
// together, through the generated servers in its subdirectories.
package listeners
