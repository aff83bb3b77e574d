// Package handmodbus is Modbus/TCP as examples/modbus describes it, written by hand to be
// fast. It does not allocate: a message's slices last until its codec's next Decode.
package handmodbus

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/loopgen/loopgen/runtime/codec"
)

// The functions.
const (
	ReadCoils          = 1
	ReadInputs         = 2
	ReadRegisters      = 3
	ReadInputRegisters = 4
	WriteCoil          = 5
	WriteRegister      = 6
	WriteCoils         = 15
	WriteRegisters     = 16
	Exception          = 0x80 // set in a response's function
)

const (
	headerSize = 8
	maxBody    = 252

	maxReadCoils      = 2000
	maxReadRegisters  = 125
	maxWriteCoils     = 1968
	maxWriteRegisters = 123
)

var (
	errHeader = fmt.Errorf("%w: bad Modbus header", codec.ErrMalformed)
	errBody   = fmt.Errorf("%w: bad Modbus body", codec.ErrBadMessage)
	errValue  = fmt.Errorf("%w: a value does not fit its field", codec.ErrMalformed)
)

// A Request has the fields that its function uses.
type Request struct {
	Txn            uint16
	Unit, Function uint8
	Address        uint16
	Value          uint16 // or how many to read
	Registers      []uint16
	Coils          []bool
	Data           []byte // of an unknown function
}

// A Response has the fields that its function uses.
type Response struct {
	Txn            uint16
	Unit, Function uint8
	Address        uint16
	Value          uint16 // or how many were written
	Code           uint8  // of an exception
	Registers      []uint16
	Coils          []bool
}

// Codec reads requests and writes responses.
type Codec struct{ lists }

// ClientCodec writes requests and reads responses.
type ClientCodec struct{ lists }

// Decode reads a request. After a bad body, it still returns the header and the size.
func (c *Codec) Decode(in []byte, atEOF bool) (m Request, n int, err error) {
	if len(in) < headerSize {
		return m, 0, needMore(in, atEOF)
	}
	if n = frameSize(in); n == 0 {
		return m, 0, errHeader
	}
	if len(in) < n {
		return m, 0, needMore(in, atEOF)
	}
	m.Txn, m.Unit, m.Function = binary.BigEndian.Uint16(in), in[6], in[7]
	body := in[headerSize:n]
	switch m.Function {
	case ReadCoils, ReadInputs, ReadRegisters, ReadInputRegisters, WriteCoil, WriteRegister:
		if len(body) != 4 {
			return m, n, errBody
		}
		m.Address, m.Value = binary.BigEndian.Uint16(body), binary.BigEndian.Uint16(body[2:])
		if !validValue(m.Function, m.Value) {
			return m, n, errBody
		}
	case WriteCoils:
		if len(body) < 6 {
			return m, n, errBody
		}
		count, size := int(binary.BigEndian.Uint16(body[2:])), len(body)-5
		if count > maxWriteCoils || size != (count+7)/8 || size != int(body[4]) {
			return m, n, errBody
		}
		m.Address, m.Coils = binary.BigEndian.Uint16(body), c.readCoils(body[5:])[:count]
	case WriteRegisters:
		if len(body) < 7 {
			return m, n, errBody
		}
		count, size := int(binary.BigEndian.Uint16(body[2:])), len(body)-5
		if count > maxWriteRegisters || size != 2*count || size != int(body[4]) {
			return m, n, errBody
		}
		m.Address, m.Registers = binary.BigEndian.Uint16(body), c.readRegisters(body[5:])
	default:
		m.Data = body
	}
	return m, n, nil
}

// Encode appends a request.
func (*ClientCodec) Encode(dst []byte, m Request) ([]byte, error) {
	switch m.Function {
	case ReadCoils, ReadInputs, ReadRegisters, ReadInputRegisters, WriteCoil, WriteRegister:
		if !validValue(m.Function, m.Value) {
			return dst, errValue
		}
		dst = appendHeader(dst, m.Txn, m.Unit, m.Function, 4)
		dst = appendPair(dst, m.Address, m.Value)
	case WriteCoils:
		count := len(m.Coils)
		if count == 0 || count > maxWriteCoils {
			return dst, errValue
		}
		size := (count + 7) / 8
		dst = appendHeader(dst, m.Txn, m.Unit, m.Function, 5+size)
		dst = append(appendPair(dst, m.Address, uint16(count)), byte(size))
		dst = appendCoils(dst, m.Coils)
	case WriteRegisters:
		count := len(m.Registers)
		if count == 0 || count > maxWriteRegisters {
			return dst, errValue
		}
		dst = appendHeader(dst, m.Txn, m.Unit, m.Function, 5+2*count)
		dst = append(appendPair(dst, m.Address, uint16(count)), byte(2*count))
		dst = appendRegisters(dst, m.Registers)
	default:
		if len(m.Data) > maxBody {
			return dst, errValue
		}
		dst = appendHeader(dst, m.Txn, m.Unit, m.Function, len(m.Data))
		dst = append(dst, m.Data...)
	}
	return dst, nil
}

// Decode reads a response. After a bad body, it still returns the header and the size.
func (c *ClientCodec) Decode(in []byte, atEOF bool) (m Response, n int, err error) {
	if len(in) < headerSize {
		return m, 0, needMore(in, atEOF)
	}
	if n = frameSize(in); n == 0 {
		return m, 0, errHeader
	}
	if len(in) < n {
		return m, 0, needMore(in, atEOF)
	}
	m.Txn, m.Unit, m.Function = binary.BigEndian.Uint16(in), in[6], in[7]
	body := in[headerSize:n]
	switch m.Function {
	case ReadCoils, ReadInputs:
		if len(body) == 0 || int(body[0]) != len(body)-1 {
			return m, n, errBody
		}
		m.Coils = c.readCoils(body[1:])
	case ReadRegisters, ReadInputRegisters:
		if len(body)%2 == 0 || int(body[0]) != len(body)-1 {
			return m, n, errBody
		}
		m.Registers = c.readRegisters(body[1:])
	case WriteCoil, WriteRegister, WriteCoils, WriteRegisters:
		if len(body) != 4 {
			return m, n, errBody
		}
		m.Address, m.Value = binary.BigEndian.Uint16(body), binary.BigEndian.Uint16(body[2:])
		if !validValue(m.Function, m.Value) {
			return m, n, errBody
		}
	default:
		if m.Function < Exception || len(body) != 1 {
			return m, n, errBody
		}
		m.Code = body[0]
	}
	return m, n, nil
}

// Encode appends a response.
func (*Codec) Encode(dst []byte, m Response) ([]byte, error) {
	switch m.Function {
	case ReadCoils, ReadInputs:
		size := (len(m.Coils) + 7) / 8
		if size >= maxBody {
			return dst, errValue
		}
		dst = appendHeader(dst, m.Txn, m.Unit, m.Function, 1+size)
		dst = append(dst, byte(size))
		dst = appendCoils(dst, m.Coils)
	case ReadRegisters, ReadInputRegisters:
		size := 2 * len(m.Registers)
		if size >= maxBody {
			return dst, errValue
		}
		dst = appendHeader(dst, m.Txn, m.Unit, m.Function, 1+size)
		dst = append(dst, byte(size))
		dst = appendRegisters(dst, m.Registers)
	case WriteCoil, WriteRegister, WriteCoils, WriteRegisters:
		if !validValue(m.Function, m.Value) {
			return dst, errValue
		}
		dst = appendHeader(dst, m.Txn, m.Unit, m.Function, 4)
		dst = appendPair(dst, m.Address, m.Value)
	default:
		if m.Function < Exception {
			return dst, errValue
		}
		dst = appendHeader(dst, m.Txn, m.Unit, m.Function, 1)
		dst = append(dst, m.Code)
	}
	return dst, nil
}

func needMore(in []byte, atEOF bool) error {
	if atEOF && len(in) > 0 {
		return io.ErrUnexpectedEOF
	}
	return nil
}

// frameSize returns 0 for a bad header.
func frameSize(header []byte) int {
	// The protocol is 0, so it and the length can be checked as one number.
	length := binary.BigEndian.Uint32(header[2:])
	if length < 2 || length > 2+maxBody {
		return 0
	}
	return 6 + int(length)
}

// validValue checks the second of a body's two numbers.
func validValue(function uint8, v uint16) bool {
	switch function {
	case ReadCoils, ReadInputs:
		return v >= 1 && v <= maxReadCoils
	case ReadRegisters, ReadInputRegisters:
		return v >= 1 && v <= maxReadRegisters
	case WriteCoil:
		return v == 0 || v == 0xff00
	}
	return true
}

func appendHeader(dst []byte, txn uint16, unit, function uint8, bodySize int) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(txn)<<48|uint64(2+bodySize)<<16|uint64(unit)<<8|uint64(function))
}

func appendPair(dst []byte, a, b uint16) []byte {
	return binary.BigEndian.AppendUint32(dst, uint32(a)<<16|uint32(b))
}
