// Package deployment tests a server under a service manager and behind a load
// balancer, through the generated servers in its subdirectories.
package deployment
