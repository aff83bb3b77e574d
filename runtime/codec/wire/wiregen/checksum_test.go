package wiregen

import "testing"

// The CRCs are the check values of Greg Cook's catalogue, and the Internet checksum is RFC 1071's example.
func TestChecksums(t *testing.T) {
	digits := []byte("123456789")
	for name, c := range map[string]struct{ got, want uint32 }{
		"xor8":              {uint32(XOR8(digits)), 0x31},
		"sum8":              {uint32(Sum8(digits)), 0xdd},
		"lrc8":              {uint32(LRC8(digits)), 0x23},
		"sum16":             {uint32(Sum16(digits)), 0x1dd},
		"internet":          {uint32(Internet([]byte{0x00, 0x01, 0xf2, 0x03, 0xf4, 0xf5, 0xf6, 0xf7})), 0xffff - 0xddf2},
		"internet, odd":     {uint32(Internet([]byte{0x01, 0x02, 0x03})), 0xffff - 0x0402},
		"crc8":              {uint32(CRC8(digits)), 0xf4},
		"crc16_arc":         {uint32(CRC16ARC(digits)), 0xbb3d},
		"crc16_ccitt_false": {uint32(CRC16CCITTFalse(digits)), 0x29b1},
		"crc16_kermit":      {uint32(CRC16Kermit(digits)), 0x2189},
		"crc16_modbus":      {uint32(CRC16Modbus(digits)), 0x4b37},
		"crc16_x25":         {uint32(CRC16X25(digits)), 0x906e},
		"crc16_xmodem":      {uint32(CRC16XModem(digits)), 0x31c3},
		"crc32c":            {CRC32C(digits), 0xe3069283},
	} {
		if c.got != c.want {
			t.Errorf("%s is %#x, want %#x", name, c.got, c.want)
		}
	}
}
