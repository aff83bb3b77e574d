// Package zoo has types that between them use every rule of encoding/json. It is apart
// from the generated code, which so cannot name those that are not exported.
package zoo

import (
	"encoding/json"
	"net/netip"
	"time"
)

// Order is the document of the benchmarks.
type Order struct {
	ID       int64    `json:"id"`
	Customer Customer `json:"customer"`
	Currency string   `json:"currency"`
	Note     string   `json:"note"`
	Express  bool     `json:"express"`
	WeightKG float64  `json:"weight_kg"`
	Items    []Item   `json:"items"`
	Tags     []string `json:"tags"`
	Total    int64    `json:"total_cents"`
}

type Customer struct {
	ID    int64  `json:"id"`
	Name  string `json:"name"`
	Email string `json:"email"`
}

type Item struct {
	SKU        string `json:"sku"`
	Title      string `json:"title"`
	Quantity   int32  `json:"quantity"`
	PriceCents int64  `json:"price_cents"`
}

// Zoo leads to all the others.
type Zoo struct {
	Order     *Order     `json:"order,omitempty"`
	Scalars   *Scalars   `json:"scalars,omitempty"`
	Tags      *Tags      `json:"tags,omitempty"`
	Holders   *Holders   `json:"holders,omitempty"`
	Methods   *Methods   `json:"methods,omitempty"`
	Embedding *Embedding `json:"embedding,omitempty"`
	Tree      *Tree      `json:"tree,omitempty"`
}

type Scalars struct {
	Bool    bool
	Int     int
	Int8    int8
	Uint16  uint16
	Uint64  uint64
	Float32 float32
	Float64 float64
	String  string
	Bytes   []byte
	Number  json.Number
	Time    time.Time
	Any     any
}

type Tags struct {
	Skipped int       `json:"-"`
	Dash    int       `json:"-,"` //nolint:staticcheck // the rule under test
	HTML    int       `json:"<a>"`
	Lower   int       `json:"k"`
	Upper   int       `json:"K"`
	Folded  int       `json:"straße"`
	Long    int       `json:"a_name_of_more_than_sixteen_bytes"`
	Empty   []int     `json:"empty,omitempty"`
	Zero    time.Time `json:"zero,omitzero"`
	Even    Even      `json:"even,omitzero"`
	Short   *Short    `json:"short,omitzero"`
	Pair    [2]int    `json:"pair,omitzero"`
	ID      int64     `json:"id,string"`
	Ratio   *float64  `json:"ratio,string"`
	Text    string    `json:"text,string"`
}

type Holders struct {
	Grid    [][2]*int
	ByName  map[string][]Item
	ByID    map[int8]string
	ByLevel map[Level]bool
	Boxes   Box[Box[uint8]]
	Hidden  []hidden
	List    *list
	Blanks  []blank
}

type blank struct{}

type hidden struct {
	A int
	B map[uint]struct{ C string }
}

type list struct {
	N    int
	Next *list
}

type Methods struct {
	ByValue   ByValue
	ByPointer ByPointer
	InMap     map[string]ByPointer
	Level     *Level
	Shout     Shout
	Words     Words
	Letters   []Letter
	Raw       json.RawMessage
	Addr      netip.Addr
	Misfit    Misfit
}

type Embedding struct {
	Left
	*Right
	promoted
	Shallow string
}

type Left struct {
	Tie, Shallow int
	Tagged       int `json:"Won"`
}

type Right struct{ Tie, Won, Only int }

type promoted struct{ Promoted int }

type Tree struct {
	Next   *Tree           `json:"next,omitempty"`
	Kids   []Tree          `json:"kids,omitempty"`
	ByName map[string]Tree `json:"by_name,omitempty"`
	Nest   Nest            `json:"nest,omitempty"`
}

type Nest []Nest
