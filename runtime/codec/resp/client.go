package resp

import "errors"

// ClientCodec is codec: resp_client.
type ClientCodec struct{}

// Encode appends cmd as a multibulk.
func (c *ClientCodec) Encode(dst []byte, cmd Command) ([]byte, error) {
	dst = appendNumber(dst, array, int64(cmd.Len()))
	for arg := range cmd.Args(0) {
		dst = append(append(appendNumber(dst, bulk, int64(len(arg))), arg...), '\r', '\n')
	}
	return dst, nil
}

// Decode returns the first reply of in.
func (c *ClientCodec) Decode(in []byte, atEOF bool) (Reply, int, error) {
	return Reply{}, 0, errors.ErrUnsupported
}
