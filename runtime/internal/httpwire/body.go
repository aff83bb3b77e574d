package httpwire

import (
	"bytes"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

const (
	maxChunkLine = 4 << 10
	// maxChunkExcess bounds the framing that carries no data to speak of.
	maxChunkExcess = 16 << 10
)

// A BodyReader finds the data of one request's body, and its end.
type BodyReader struct {
	part     bodyPart
	chunked  bool
	foldable bool
	lines    lineScanner
	left     int64 // of the chunk, or of a body that has none
	excess   int64
	trailers []byte
}

// A bodyPart is what comes next in a body.
type bodyPart uint8

const (
	chunkSize bodyPart = iota
	bodyData
	chunkEnd
	trailers
	bodyEnded
)

// NewBodyReader returns the reader of the body that h announces.
func NewBodyReader(h *httpmsg.Head) BodyReader {
	if h.Length < 0 {
		return BodyReader{chunked: true}
	}
	return BodyReader{part: bodyData, left: h.Length}
}

// Chunked reports whether the body comes in chunks.
func (b *BodyReader) Chunked() bool { return b.chunked }

// Left returns how much data is announced and yet to be read.
func (b *BodyReader) Left() int64 { return b.left }

// Ended reports whether all has been read, the trailers included.
func (b *BodyReader) Ended() bool { return b.part == bodyEnded }

// Trailers returns a copy of the trailers, once the body has ended.
func (b *BodyReader) Trailers() []byte { return b.trailers }

// Read takes the next part from in, if it is there, and returns any data in it.
// Lines must end in CRLF here: proxies disagree about a bare LF in a chunked
// body, and that has been used to smuggle requests.
func (b *BodyReader) Read(in []byte, maxTrailers int) (data []byte, n int, err error) {
	switch b.part {
	case chunkSize:
		n, err = b.readSize(in)
	case bodyData:
		n = int(min(b.left, int64(len(in))))
		data = in[:n:n]
		b.left -= int64(n)
		if b.left == 0 && b.chunked {
			b.part = chunkEnd
		} else if b.left == 0 {
			b.part = bodyEnded
		}
	case chunkEnd:
		if !bytes.HasPrefix([]byte("\r\n"), in[:min(len(in), 2)]) {
			err = errChunk
		} else if len(in) >= 2 {
			n, b.part = 2, chunkSize
		}
	default:
		n, err = b.readTrailers(in, maxTrailers)
	}
	return data, n, err
}

func (b *BodyReader) readSize(in []byte) (n int, err error) {
	line, ending, err := b.lines.next(in[:min(len(in), maxChunkLine)])
	if ending == 0 && err == nil && len(in) < maxChunkLine {
		return 0, nil
	}
	b.lines = lineScanner{}
	digits, _, extended := bytes.Cut(line, []byte(";"))
	if !extended {
		digits = bytes.TrimRight(digits, " \t")
	}
	b.left = parseHex(digits)
	if ending != 2 || b.left < 0 {
		return 0, errChunk
	}
	n = len(line) + ending
	b.excess = max(0, b.excess+int64(n)-16-2*min(b.left, maxChunkExcess))
	if b.excess > maxChunkExcess {
		return 0, errChunk
	}
	b.part = bodyData
	if b.left == 0 {
		b.part = trailers
	}
	return n, nil
}

func (b *BodyReader) readTrailers(in []byte, limit int) (n int, err error) {
	for {
		line, ending, err := b.lines.next(in[:min(len(in), limit)])
		colon := httpmsg.Prefix(line, httpmsg.TokenByte)
		switch {
		case err != nil || ending == 1:
			return 0, errChunk
		case ending == 0 && len(in) >= limit:
			return 0, ErrLargeHeader
		case ending == 0:
			return 0, nil
		case len(line) == 0:
			n, b.part = int(b.lines.begin), bodyEnded
			b.trailers = bytes.Clone(in[:n])
			return n, nil
		case colon > 0 && colon < len(line) && line[colon] == ':':
			b.foldable = true
		case !b.foldable || !isFold(line):
			return 0, errField
		}
	}
}

// parseHex reads the size of a chunk, or returns -1.
func parseHex(digits []byte) (n int64) {
	if len(digits) == 0 || len(digits) > 16 {
		return -1
	}
	for _, d := range digits {
		if httpmsg.Unhex(d) < 0 {
			return -1
		}
		n = n<<4 | int64(httpmsg.Unhex(d))
	}
	return max(n, -1)
}
