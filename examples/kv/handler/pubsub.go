package handler

import "github.com/loopgen/loopgen/runtime/codec/resp"

// Publish is PUBLISH channel message.
func (h *Commands) Publish(c conn, cmd resp.Command) error {
	if !h.admit(c, &cmd, cmdPublish) {
		return nil
	}
	n := h.broker.publish(cmd.Arg(1), cmd.Arg(2))
	h.session.catchUp(c) // a client's own message comes before the count
	return c.Write(resp.Int(int64(n)))
}

// Subscribe is SUBSCRIBE channel...
func (h *Commands) Subscribe(c conn, cmd resp.Command) error {
	if !h.admit(c, &cmd, cmdSubscribe) {
		return nil
	}
	sub := h.subscriber(c)
	for channel := range cmd.Args(1) {
		if !sub.join(string(channel)) {
			return refuse(c, "ERR this client has too many subscriptions")
		}
		if err := sub.confirm(c, "subscribe", resp.Bulk(channel)); err != nil {
			return err
		}
	}
	return nil
}

// Unsubscribe is UNSUBSCRIBE [channel...].
func (h *Commands) Unsubscribe(c conn, cmd resp.Command) error {
	if !h.admit(c, &cmd, cmdUnsubscribe) {
		return nil
	}
	sub := h.subscriber(c)
	var channels []string
	for channel := range cmd.Args(1) {
		channels = append(channels, string(channel))
	}
	if channels == nil {
		for channel := range sub.channels {
			channels = append(channels, channel)
		}
	}
	if channels == nil {
		return sub.confirm(c, "unsubscribe", resp.Null())
	}
	for _, channel := range channels {
		sub.leave(channel)
		sub.deliver(c) // no message of the channel may follow the confirmation
		if err := sub.confirm(c, "unsubscribe", resp.BulkString(channel)); err != nil {
			return err
		}
	}
	return nil
}

// OnClose runs once, however the connection ends.
func (h *Commands) OnClose(conn, error) {
	if sub := h.session.subscriber; sub != nil {
		for channel := range sub.channels {
			sub.leave(channel)
		}
	}
}

func (h *Commands) subscriber(c conn) *subscriber {
	if h.session.subscriber == nil {
		h.session.subscriber = &subscriber{broker: h.broker, ref: c.Ref(), channels: map[string]struct{}{}}
	}
	return h.session.subscriber
}

func (s *subscriber) confirm(c conn, kind string, channel resp.Reply) error {
	return write(c, resp.Push(3), resp.BulkString(kind), channel, resp.Int(int64(len(s.channels))))
}
