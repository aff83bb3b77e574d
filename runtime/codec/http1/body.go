package http1

import "bytes"

const (
	maxChunkLine = 4 << 10
	// maxChunkExcess bounds the framing that carries no data to speak of.
	maxChunkExcess = 16 << 10
)

// A pendingBody is one that is read after its request has been passed on.
type pendingBody struct {
	part      bodyPart
	chunked   bool
	uninvited bool  // its client waits for 100 Continue
	left      int64 // of the chunk, or of a body that has none
	excess    int64
	lines     lineScanner
	foldable  bool

	trailers  []byte
	collected bool // data is all of it
	data      []byte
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

func newPendingBody(h *head) *pendingBody {
	if h.length < 0 {
		return &pendingBody{chunked: true, uninvited: h.is(wantsContinue)}
	}
	return &pendingBody{part: bodyData, left: h.length, uninvited: h.is(wantsContinue)}
}

// read takes the next part from in, if it is there, and returns any data in it.
// Lines must end in CRLF here: proxies disagree about a bare LF in a chunked
// body, and that has been used to smuggle requests.
func (b *pendingBody) read(in []byte, maxTrailers int) (data []byte, n int, err error) {
	switch b.part {
	case chunkSize:
		n, err = b.readSize(in)
	case bodyData:
		n = int(min(b.left, int64(len(in))))
		data = in[:n:n]
		if b.left -= int64(n); b.left == 0 && b.chunked {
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

func (b *pendingBody) readSize(in []byte) (n int, err error) {
	line, ending, err := b.lines.next(in[:min(len(in), maxChunkLine)])
	if ending == 0 && err == nil && len(in) < maxChunkLine {
		return 0, nil
	}
	b.lines = lineScanner{}
	digits, _, extended := bytes.Cut(line, []byte(";"))
	if !extended {
		digits = bytes.TrimRight(digits, " \t")
	}
	if b.left = parseHex(digits); ending != 2 || b.left < 0 {
		return 0, errChunk
	}
	n = len(line) + ending
	if b.excess = max(0, b.excess+int64(n)-16-2*min(b.left, maxChunkExcess)); b.excess > maxChunkExcess {
		return 0, errChunk
	}
	if b.part = bodyData; b.left == 0 {
		b.part = trailers
	}
	return n, nil
}

func (b *pendingBody) readTrailers(in []byte, limit int) (n int, err error) {
	for {
		line, ending, err := b.lines.next(in[:min(len(in), limit)])
		colon := prefix(line, tokenByte)
		switch {
		case err != nil || ending == 1:
			return 0, errChunk
		case ending == 0 && len(in) >= limit:
			return 0, errLargeHeader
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
		if unhex(d) < 0 {
			return -1
		}
		n = n<<4 | int64(unhex(d))
	}
	return max(n, -1)
}

func unhex(b byte) int {
	switch {
	case b-'0' <= 9:
		return int(b - '0')
	case b|0x20-'a' <= 'f'-'a':
		return int(b|0x20-'a') + 10
	}
	return -1
}
