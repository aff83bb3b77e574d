// Command chat is a chat server with rooms, for nc or telnet.
//
// A client's first line is its name, and puts it in the room "lobby". After
// that, "/join ROOM" moves it, "/quit" ends the connection, and any other line
// goes to everyone in its room. Names need not be unique.
package main

import "github.com/loopgen/loopgen/generated/chat"

//go:generate go tool loopgen generate

func main() { chat.Main() }
