// Package handler is the logic of the Modbus device.
package handler

import (
	"errors"

	"github.com/loopgen/loopgen/examples/modbus/modbus"
	"github.com/loopgen/loopgen/runtime/loop"
)

type conn = loop.Conn[modbus.Response]

// A Device serves one connection. The spec routes each function to a method, and the
// codec has checked the counts and lengths by then.
type Device struct {
	memory *Memory
	// Write encodes a response at once, so the next read can use these again.
	bits  []bool
	words []uint16
}

// NewDevice runs for each connection.
func NewDevice(memory *Memory) Device { return Device{memory: memory} }

// ReadCoils is function 1.
func (d *Device) ReadCoils(c conn, m modbus.Request, r modbus.ReadCoils) error {
	var ok bool
	d.bits, ok = d.memory.coils.read(d.bits, r.Start, r.Count)
	return answer(c, m, ok, modbus.Coils{Values: d.bits}.ResponseBody())
}

// ReadInputs is function 2.
func (d *Device) ReadInputs(c conn, m modbus.Request, r modbus.ReadInputs) error {
	var ok bool
	d.bits, ok = d.memory.coils.read(d.bits, r.Start, r.Count)
	return answer(c, m, ok, modbus.Inputs{Values: d.bits}.ResponseBody())
}

// ReadRegisters is function 3.
func (d *Device) ReadRegisters(c conn, m modbus.Request, r modbus.ReadRegisters) error {
	var ok bool
	d.words, ok = d.memory.registers.read(d.words, r.Start, r.Count)
	return answer(c, m, ok, modbus.Registers{Values: d.words}.ResponseBody())
}

// ReadInputRegisters is function 4.
func (d *Device) ReadInputRegisters(c conn, m modbus.Request, r modbus.ReadInputRegisters) error {
	var ok bool
	d.words, ok = d.memory.registers.read(d.words, r.Start, r.Count)
	return answer(c, m, ok, modbus.InputRegisters{Values: d.words}.ResponseBody())
}

// WriteCoil is function 5.
func (d *Device) WriteCoil(c conn, m modbus.Request, w modbus.WriteCoil) error {
	ok := d.memory.coils.write(w.Address, w.Value == modbus.CoilOn)
	return answer(c, m, ok, w.ResponseBody())
}

// WriteRegister is function 6.
func (d *Device) WriteRegister(c conn, m modbus.Request, w modbus.WriteRegister) error {
	ok := d.memory.registers.write(w.Address, w.Value)
	return answer(c, m, ok, w.ResponseBody())
}

// WriteCoils is function 15.
func (d *Device) WriteCoils(c conn, m modbus.Request, w modbus.WriteCoils) error {
	ok := d.memory.coils.write(w.Start, w.Values...)
	return answer(c, m, ok, modbus.CoilsWritten{Start: w.Start, Count: uint16(len(w.Values))}.ResponseBody())
}

// WriteRegisters is function 16.
func (d *Device) WriteRegisters(c conn, m modbus.Request, w modbus.WriteRegisters) error {
	ok := d.memory.registers.write(w.Start, w.Values...)
	return answer(c, m, ok, modbus.RegistersWritten{Start: w.Start, Count: uint16(len(w.Values))}.ResponseBody())
}

// Unknown takes every other function.
func (*Device) Unknown(c conn, m modbus.Request) error {
	return refuse(c, m, modbus.CodeIllegalFunction)
}

// OnError answers a request whose body the codec has refused. The connection goes on.
func (*Device) OnError(c conn, err error) error {
	if bad, ok := errors.AsType[*modbus.RequestError](err); ok {
		return refuse(c, bad.Header, modbus.CodeIllegalValue)
	}
	return err
}

// answer sends body, from which the codec fills in the function, if m's addresses exist.
func answer(c conn, m modbus.Request, exist bool, body modbus.ResponseBody) error {
	if !exist {
		return refuse(c, m, modbus.CodeIllegalAddress)
	}
	return c.Write(modbus.Response{Txn: m.Txn, Unit: m.Unit, Body: body})
}

func refuse(c conn, m modbus.Request, code modbus.Code) error {
	body := modbus.Exception{Code: code}.ResponseBody()
	return c.Write(modbus.Response{Txn: m.Txn, Unit: m.Unit, Function: m.Function | 0x80, Body: body})
}
