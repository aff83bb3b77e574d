package handler

// A command is what admit checks and COMMAND tells about one of the routes.
type command struct {
	name    string
	arity   int    // arguments with the name; -n for n or more
	flag    string // readonly or write, if it uses the store
	lastKey int    // the keys are the arguments from 1 to this one; -1 for the last
	always  bool   // runs even on a RESP2 connection that has subscribed
	group   string
	summary string
	subs    []*command
}

var (
	cmdGet         = declare(command{name: "GET", arity: 2, flag: "readonly", lastKey: 1, group: "string", summary: "Read a key"})
	cmdMGet        = declare(command{name: "MGET", arity: -2, flag: "readonly", lastKey: -1, group: "string", summary: "Read keys at one instant"})
	cmdSet         = declare(command{name: "SET", arity: -3, flag: "write", lastKey: 1, group: "string", summary: "Write a key"})
	cmdIncr        = declare(command{name: "INCR", arity: 2, flag: "write", lastKey: 1, group: "string", summary: "Add one to a key"})
	cmdDel         = declare(command{name: "DEL", arity: -2, flag: "write", lastKey: -1, group: "generic", summary: "Remove keys"})
	cmdExists      = declare(command{name: "EXISTS", arity: -2, flag: "readonly", lastKey: -1, group: "generic", summary: "Count the keys that exist"})
	cmdExpire      = declare(command{name: "EXPIRE", arity: -3, flag: "write", lastKey: 1, group: "generic", summary: "Give a key some seconds to live"})
	cmdTTL         = declare(command{name: "TTL", arity: 2, flag: "readonly", lastKey: 1, group: "generic", summary: "Tell the seconds that a key has left"})
	cmdDBSize      = declare(command{name: "DBSIZE", arity: 1, flag: "readonly", group: "server", summary: "Count all keys"})
	cmdSubscribe   = declare(command{name: "SUBSCRIBE", arity: -2, always: true, group: "pubsub", summary: "Join channels"})
	cmdUnsubscribe = declare(command{name: "UNSUBSCRIBE", arity: -1, always: true, group: "pubsub", summary: "Leave some channels, or all"})
	cmdPublish     = declare(command{name: "PUBLISH", arity: 3, group: "pubsub", summary: "Send a message to a channel"})
	cmdPing        = declare(command{name: "PING", arity: -1, always: true, group: "connection", summary: "Check the connection"})
	cmdEcho        = declare(command{name: "ECHO", arity: 2, group: "connection", summary: "Repeat the argument"})
	cmdQuit        = declare(command{name: "QUIT", arity: -1, always: true, group: "connection", summary: "End the connection"})
	cmdHello       = declare(command{name: "HELLO", arity: -1, group: "connection", summary: "Choose the protocol"})
	cmdSelect      = declare(command{name: "SELECT", arity: 2, group: "connection", summary: "Choose database 0"})
	cmdClient      = declare(command{name: "CLIENT", arity: -2, group: "connection", summary: "Name or identify this client", subs: []*command{
		{name: "ID", arity: 2}, {name: "GETNAME", arity: 2}, {name: "SETNAME", arity: 3}, {name: "SETINFO", arity: 4}, help,
	}})
	cmdCommand = declare(command{name: "COMMAND", arity: -1, group: "server", summary: "Describe the commands", subs: []*command{
		{name: "COUNT", arity: 2}, {name: "DOCS", arity: -2}, {name: "INFO", arity: -2}, help,
	}})
	cmdConfig = declare(command{name: "CONFIG", arity: -2, group: "server", summary: "Read the settings", subs: []*command{{name: "GET", arity: -3}, help}})
	cmdInfo   = declare(command{name: "INFO", arity: -1, group: "server", summary: "Describe the server"})
)

var help = &command{name: "HELP", arity: 2}

// commands is all that were declared.
var commands []*command

func declare(c command) *command {
	commands = append(commands, &c)
	return &c
}

// find returns the one of list with a name in any case, or nil.
func find(list []*command, name []byte) *command {
	for _, c := range list {
		if is(name, c.name) {
			return c
		}
	}
	return nil
}

func (c *command) takes(args int) bool { return args == c.arity || c.arity < 0 && args >= -c.arity }
