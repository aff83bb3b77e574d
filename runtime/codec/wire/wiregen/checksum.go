package wiregen

import (
	"hash/crc32"
	"math/bits"
	"sync"
)

// XOR8 is the checksum xor8.
func XOR8(b []byte) (sum uint8) {
	for _, c := range b {
		sum ^= c
	}
	return sum
}

// Sum8 is the checksum sum8.
func Sum8(b []byte) uint8 { return uint8(Sum16(b)) }

// LRC8 is the checksum lrc8: what makes the sum of the bytes zero.
func LRC8(b []byte) uint8 { return -Sum8(b) }

// Sum16 is the checksum sum16, of the bytes.
func Sum16(b []byte) (sum uint16) {
	for _, c := range b {
		sum += uint16(c)
	}
	return sum
}

// Internet is the checksum of RFC 1071.
func Internet(b []byte) uint16 {
	var sum uint64
	for i, c := range b {
		sum += uint64(c) << (8 * (1 - i&1))
	}
	for sum > 0xffff {
		sum = sum&0xffff + sum>>16
	}
	return ^uint16(sum)
}

// CRC8 is CRC-8/SMBUS.
func CRC8(b []byte) uint8 { return uint8(highFirst(table0700(), 0, b) >> 8) }

// CRC16ARC is CRC-16/ARC.
func CRC16ARC(b []byte) uint16 { return lowFirst(reflected8005(), 0, b) }

// CRC16Modbus is CRC-16/MODBUS.
func CRC16Modbus(b []byte) uint16 { return lowFirst(reflected8005(), 0xffff, b) }

// CRC16Kermit is CRC-16/KERMIT.
func CRC16Kermit(b []byte) uint16 { return lowFirst(reflected1021(), 0, b) }

// CRC16X25 is CRC-16/IBM-SDLC, which trackers call CRC-ITU.
func CRC16X25(b []byte) uint16 { return ^lowFirst(reflected1021(), 0xffff, b) }

// CRC16XModem is CRC-16/XMODEM.
func CRC16XModem(b []byte) uint16 { return highFirst(table1021(), 0, b) }

// CRC16CCITTFalse is CRC-16/IBM-3740.
func CRC16CCITTFalse(b []byte) uint16 { return highFirst(table1021(), 0xffff, b) }

// CRC32C is the CRC of Castagnoli.
func CRC32C(b []byte) uint32 { return crc32.Checksum(b, crc32.MakeTable(crc32.Castagnoli)) }

type crcTable = [256]uint16

var (
	table0700, table1021         = lazyTable(0x0700, false), lazyTable(0x1021, false)
	reflected1021, reflected8005 = lazyTable(0x1021, true), lazyTable(0x8005, true)
)

func lazyTable(polynomial uint16, reflected bool) func() *crcTable {
	return sync.OnceValue(func() *crcTable {
		var table crcTable
		for i := range table {
			crc := uint16(i) << 8
			for range 8 {
				crc = crc<<1 ^ crc>>15*polynomial
			}
			if reflected {
				table[bits.Reverse8(uint8(i))] = bits.Reverse16(crc)
			} else {
				table[i] = crc
			}
		}
		return &table
	})
}

func highFirst(table *crcTable, crc uint16, b []byte) uint16 {
	for _, c := range b {
		crc = crc<<8 ^ table[byte(crc>>8)^c]
	}
	return crc
}

func lowFirst(table *crcTable, crc uint16, b []byte) uint16 {
	for _, c := range b {
		crc = crc>>8 ^ table[byte(crc)^c]
	}
	return crc
}
