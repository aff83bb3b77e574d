// Command modbus is a Modbus/TCP device with functions 1 to 6, 15 and 16.
//
//	modbus &
//	mbpoll -p 5020 -r 1 127.0.0.1 10 20 30  # writes three registers
//	mbpoll -p 5020 -r 1 -c 3 -1 127.0.0.1   # reads them
//
// It has 65,536 registers and as many coils, which start at zero and are the same
// for every connection and unit. With no sensors to read, the input registers show
// the registers, and the discrete inputs show the coils.
//
// The spec describes the messages, and package modbus is generated from it. A
// request is refused with the first exception that applies:
//
//	1  the function is another
//	3  a count or a coil's value is out of range, or the body has the wrong length
//	2  the range goes past the last address
//
// A header that is not Modbus's closes the connection. The protocol has no login,
// so keep the port private.
package main

import "github.com/loopgen/loopgen/generated/plc"

//go:generate go tool loopgen generate

func main() { plc.Main() }
