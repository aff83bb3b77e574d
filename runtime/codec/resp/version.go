package resp

import (
	"cmp"
	"maps"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/conn"
)

// A version is a connection's protocol; nil is RESP2. A change makes a new one, so that
// a reply which fails can put the old one back.
type version struct {
	resp3 bool
	// overtaken has, by serial, the requests that were open when a later one changed the
	// protocol, and whether each was sent in RESP3. Its answer must be in that version.
	overtaken map[uint32]bool
	sweep     *conn.Timer // while there are any
}

var plainRESP3 = &version{resp3: true}

// sweepPeriod is far less than a loop takes to use a serial again.
const sweepPeriod = time.Second

// inRESP3 reports the version of what is being encoded.
func (c *Codec) inRESP3() bool {
	return c.version != nil && (c.version == plainRESP3 || c.answerInRESP3())
}

func (c *Codec) answerInRESP3() bool { return c.current().sentInRESP3(c.scope.Answering()) }

func (c *Codec) current() version {
	if c.version == nil {
		return version{}
	}
	return *c.version
}

func (v version) sentInRESP3(serial uint32) bool {
	if resp3, ok := v.overtaken[serial]; ok {
		return resp3
	}
	return v.resp3
}

// setVersion changes the version of the request that is being answered, and of those after it.
func (c *Codec) setVersion(resp3 bool) {
	v := c.current()
	var serial uint32
	if c.scope != nil {
		serial = c.scope.Answering()
	}
	_, late := v.overtaken[serial]
	switch {
	case serial == 0:
		v.resp3 = resp3
	case late: // the change that overtook it stands
		v.overtaken = maps.Clone(v.overtaken)
		v.overtaken[serial] = resp3
	default:
		v.overtaken = c.openVersions(func(open uint32) bool { return int32(open-serial) < 0 })
		v.resp3 = resp3
	}
	c.use(v)
}

// sweep forgets the requests that have ended.
func (c *Codec) sweep() error {
	v := c.current()
	v.overtaken = c.openVersions(func(open uint32) bool {
		_, ok := v.overtaken[open]
		return ok
	})
	c.use(v)
	return nil
}

// openVersions returns the versions of the open requests whose serials are wanted.
func (c *Codec) openVersions(wanted func(serial uint32) bool) map[uint32]bool {
	v, versions := c.current(), map[uint32]bool{}
	for _, r := range c.scope.Work().Open {
		if serial := r.Tag.Serial(); serial != 0 && wanted(serial) {
			versions[serial] = v.sentInRESP3(serial)
		}
	}
	return versions
}

// use makes v the connection's version. It takes memory only while a request is overtaken.
func (c *Codec) use(v version) {
	c.current().sweep.Stop()
	switch {
	case len(v.overtaken) > 0:
		c.version = &version{v.resp3, v.overtaken, c.scope.After(sweepPeriod, conn.Tag{}, c.sweep)}
	case v.resp3:
		c.version = plainRESP3
	default:
		c.version = nil
	}
}

// restore undoes any change since the version was old.
func (c *Codec) restore(old *version) {
	if c.version != old {
		c.use(*cmp.Or(old, &version{}))
	}
}
