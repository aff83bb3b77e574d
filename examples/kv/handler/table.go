package handler

// A command is what Gate checks and COMMAND tells about one of the routes.
type command struct {
	name    string
	arity   int    // arguments with the name; -n for n or more
	flag    string // readonly or write, if it uses the store
	lastKey int    // the keys are the arguments from 1 to this one; -1 for the last
	always  bool   // runs even on a RESP2 connection that has subscribed
	group   string
	summary string
	subs    []command
}

var commands = []command{
	{name: "GET", arity: 2, flag: "readonly", lastKey: 1, group: "string", summary: "Read a key"},
	{name: "MGET", arity: -2, flag: "readonly", lastKey: -1, group: "string", summary: "Read keys at one instant"},
	{name: "SET", arity: -3, flag: "write", lastKey: 1, group: "string", summary: "Write a key"},
	{name: "INCR", arity: 2, flag: "write", lastKey: 1, group: "string", summary: "Add one to a key"},
	{name: "DEL", arity: -2, flag: "write", lastKey: -1, group: "generic", summary: "Remove keys"},
	{name: "EXISTS", arity: -2, flag: "readonly", lastKey: -1, group: "generic", summary: "Count the keys that exist"},
	{name: "EXPIRE", arity: -3, flag: "write", lastKey: 1, group: "generic", summary: "Give a key some seconds to live"},
	{name: "TTL", arity: 2, flag: "readonly", lastKey: 1, group: "generic", summary: "Tell the seconds that a key has left"},
	{name: "DBSIZE", arity: 1, flag: "readonly", group: "server", summary: "Count all keys"},
	{name: "SUBSCRIBE", arity: -2, always: true, group: "pubsub", summary: "Join channels"},
	{name: "UNSUBSCRIBE", arity: -1, always: true, group: "pubsub", summary: "Leave some channels, or all"},
	{name: "PUBLISH", arity: 3, group: "pubsub", summary: "Send a message to a channel"},
	{name: "PING", arity: -1, always: true, group: "connection", summary: "Check the connection"},
	{name: "ECHO", arity: 2, group: "connection", summary: "Repeat the argument"},
	{name: "QUIT", arity: -1, always: true, group: "connection", summary: "End the connection"},
	{name: "HELLO", arity: -1, group: "connection", summary: "Choose the protocol"},
	{name: "SELECT", arity: 2, group: "connection", summary: "Choose database 0"},
	{name: "CLIENT", arity: -2, group: "connection", summary: "Name or identify this client", subs: []command{
		{name: "ID", arity: 2}, {name: "GETNAME", arity: 2}, {name: "SETNAME", arity: 3}, {name: "SETINFO", arity: 4}, help,
	}},
	{name: "COMMAND", arity: -1, group: "server", summary: "Describe the commands", subs: []command{
		{name: "COUNT", arity: 2}, {name: "DOCS", arity: -2}, {name: "INFO", arity: -2}, help,
	}},
	{name: "CONFIG", arity: -2, group: "server", summary: "Read the settings", subs: []command{{name: "GET", arity: -3}, help}},
	{name: "INFO", arity: -1, group: "server", summary: "Describe the server"},
}

var help = command{name: "HELP", arity: 2}

// byInitial is quicker than a map for so few names, and every command pays for it.
var byInitial = func() (index [256][]*command) {
	for i, c := range commands {
		index[c.name[0]] = append(index[c.name[0]], &commands[i])
	}
	return index
}()

// lookup returns the command with a name in upper case, or nil.
func lookup(name []byte) *command {
	if len(name) > 0 {
		for _, c := range byInitial[name[0]] {
			if c.name == string(name) {
				return c
			}
		}
	}
	return nil
}

// find returns the one of list with a name in any case, or nil.
func find(list []command, name []byte) *command {
	for i := range list {
		if is(name, list[i].name) {
			return &list[i]
		}
	}
	return nil
}

func (c *command) takes(args int) bool { return args == c.arity || c.arity < 0 && args >= -c.arity }
