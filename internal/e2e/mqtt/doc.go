// Package mqtt tests a description of MQTT 3.1.1. The directory broker has the spec and
// a server, and mqtt has the package that the spec writes.
package mqtt
