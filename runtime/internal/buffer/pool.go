// Package buffer is the memory of a loop's connections: the block that they all
// read into, their leftover input, and their queues of output.
//
// A connection has an Input or an Output only while it has content. Nothing here
// does I/O, sets a limit or is safe for a second goroutine.
//
// A loop keeps at most 4 MiB of spare buffers.
package buffer

// ReadSize is the most that one connection reads in a turn.
const ReadSize = 64 << 10

const (
	blockSize = 2 * ReadSize
	minClass  = 8
	maxClass  = 18      // larger buffers are left to the collector
	maxSpare  = 2 << 20 // the bytes that a loop keeps for input, and again for output
)

// A Pool is the memory that a loop's connections share.
type Pool struct {
	// Lent is the memory of the blocks that only loans keep alive.
	Lent int
	// Ciphertext is where TLS reads, to decrypt into the block. Its first user makes it.
	Ciphertext []byte

	block   []byte // every connection reads into this
	loan    *Loan  // of the block
	inputs  [maxClass - minClass + 1][]*Input
	outputs []*Output // of any size: they grow to fit the traffic
	spare   struct{ input, output int }
	parts   [][]byte
}

// pop takes the last of a list, which is not empty.
func pop[T any](list *[]*T) *T {
	last := len(*list) - 1
	item := (*list)[last]
	(*list)[last], *list = nil, (*list)[:last]
	return item
}

// Reading returns the space for one read.
func (p *Pool) Reading() []byte {
	if len(p.block) < ReadSize/2 {
		p.newBlock()
	}
	return p.block[:min(len(p.block), ReadSize)]
}

func (p *Pool) newBlock() {
	if p.loan != nil && p.loan.borrowers > 0 {
		p.Lent += blockSize
	}
	p.block, p.loan = make([]byte, blockSize), nil
}

// A Loan is a block in which work off the loop has its messages. The least of them
// keeps the whole block alive.
type Loan struct{ borrowers int }

// Lend leaves the first n bytes of the last read to such work, for good.
func (p *Pool) Lend(n int) *Loan {
	if p.loan == nil {
		p.loan = new(Loan)
	}
	p.block = p.block[n:]
	p.loan.borrowers++
	return p.loan
}

// Return ends one borrower's loan.
func (p *Pool) Return(l *Loan) {
	l.borrowers--
	if l.borrowers == 0 && l != p.loan {
		p.Lent -= blockSize
	}
}

// Share returns one borrower's part of Lent.
func (p *Pool) Share(l *Loan) int {
	if l == nil || l == p.loan {
		return 0
	}
	return blockSize / l.borrowers
}
