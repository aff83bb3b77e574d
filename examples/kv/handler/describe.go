package handler

import (
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/loopgen/loopgen/runtime/codec/resp"
)

// Clients ask for these once, so their replies are built with Then, which allocates.

// Command is COMMAND [COUNT | INFO name... | DOCS name...].
func (h *Commands) Command(c conn, cmd resp.Command) error {
	if !h.admit(c, &cmd, cmdCommand) {
		return nil
	}
	var replies []resp.Reply
	switch {
	case cmd.Len() == 1 || is(cmd.Arg(1), "INFO"):
		for _, known := range askedAbout(cmd) {
			replies = append(replies, known.info())
		}
		return c.Write(resp.Array(len(replies)).Then(replies...))
	case is(cmd.Arg(1), "DOCS"):
		for _, known := range askedAbout(cmd) {
			if known != nil {
				replies = append(replies, known.docs())
			}
		}
		return c.Write(resp.Map(len(replies)).Then(replies...))
	case is(cmd.Arg(1), "COUNT"):
		return c.Write(resp.Int(int64(len(commands))))
	}
	return writeHelp(c, cmdCommand)
}

// askedAbout returns the commands that are named, with nil for an unknown one,
// or else all.
func askedAbout(cmd resp.Command) (list []*command) {
	for name := range cmd.Args(2) {
		list = append(list, find(commands, name))
	}
	if list == nil {
		return commands
	}
	return list
}

// info has the first six fields of Redis's, which all clients understand.
func (c *command) info() resp.Reply {
	if c == nil {
		return resp.Null()
	}
	flags, firstKey := resp.Set(0), resp.Int(0)
	if c.flag != "" {
		flags = resp.Set(1).Then(resp.Simple(c.flag))
	}
	if c.lastKey != 0 {
		firstKey = resp.Int(1)
	}
	name, step := resp.BulkString(strings.ToLower(c.name)), firstKey
	return resp.Array(6).Then(name, resp.Int(int64(c.arity)), flags, firstKey, resp.Int(int64(c.lastKey)), step)
}

// docs is a pair of the map that COMMAND DOCS gives.
func (c *command) docs() resp.Reply {
	text := resp.BulkString
	return text(strings.ToLower(c.name)).Then(resp.Map(2), text("summary"), text(c.summary), text("group"), text(c.group))
}

// writeHelp lists the subcommands.
func writeHelp(c conn, known *command) error {
	reply := resp.Array(len(known.subs))
	for _, sub := range known.subs {
		reply = reply.Then(resp.Simple(known.name + " " + sub.name))
	}
	return c.Write(reply)
}

// Config is CONFIG GET pattern...
func (h *Commands) Config(c conn, cmd resp.Command) error {
	if !h.admit(c, &cmd, cmdConfig) {
		return nil
	}
	if !is(cmd.Arg(1), "GET") {
		return writeHelp(c, cmdConfig)
	}
	_, limit := h.store.Memory()
	var pairs []resp.Reply
	for _, setting := range []struct{ name, value string }{
		{"appendonly", "no"},
		{"databases", "1"},
		{"maxmemory", strconv.FormatInt(limit, 10)},
		{"maxmemory-policy", "noeviction"},
		{"save", ""},
	} {
		for pattern := range cmd.Args(2) {
			// A malformed pattern matches nothing.
			if ok, _ := path.Match(strings.ToLower(string(pattern)), setting.name); ok {
				if is(pattern, setting.name) {
					setting.name = string(pattern) // as the client spelt it
				}
				pairs = append(pairs, resp.BulkString(setting.name).Then(resp.BulkString(setting.value)))
				break
			}
		}
	}
	return c.Write(resp.Map(len(pairs)).Then(pairs...))
}

// Info is INFO [section...].
func (h *Commands) Info(c conn, cmd resp.Command) error {
	if !h.admit(c, &cmd, cmdInfo) {
		return nil
	}
	used, limit := h.store.Memory()
	var sections []string
	for _, section := range []struct{ title, fields string }{
		{"Server", "redis_version:" + redisVersion + " redis_mode:standalone"},
		{"Memory", fmt.Sprintf("used_memory:%d maxmemory:%d maxmemory_policy:noeviction", used, limit)},
		{"Persistence", "loading:0"},
		{"Replication", "role:master connected_slaves:0"},
		{"Cluster", "cluster_enabled:0"},
	} {
		wanted := cmd.Len() == 1
		for arg := range cmd.Args(1) {
			wanted = wanted || is(arg, section.title) || is(arg, "default") || is(arg, "all") || is(arg, "everything")
		}
		if wanted {
			sections = append(sections, "# "+section.title+"\r\n"+strings.ReplaceAll(section.fields, " ", "\r\n")+"\r\n")
		}
	}
	return c.Write(resp.Verbatim(strings.Join(sections, "\r\n")))
}
