package main

import "bytes"

type (
	Store   struct{}
	Limits  struct{}
	Cache   struct{}
	Keys    struct{}
	Index   struct{}
	Audit   struct{}
	Options struct{}
)

func NewStore() *Store  { return &Store{} }
func NewLimits() Limits { return Limits{} }
func NewCache() *Cache  { return &Cache{} }
func NewKeys() *Keys    { return &Keys{} }
func NewIndex() *Index  { return &Index{} }
func NewAudit() *Audit  { return &Audit{} }

type Session struct{ Store *Store }

func NewSession(
	store *Store, // want list it under state:, or, if the program sets Config.Store, end the line with
	limits Limits, // want Config.Limits, which is empty
	audit *Audit, //loopgen:ignore
	cache *Cache, keys *Keys, made *Index, options *Options, buffer *bytes.Buffer, totals *Totals,
) *Session {
	return &Session{Store: store}
}

func (*Session) OnMessage(conn, []byte) error { return nil }

func main() {
	New(Config{Keys: &Keys{}})
	Main(func(c *Config) { c.Cache = &Cache{} })
	println(NewIndex())
}
