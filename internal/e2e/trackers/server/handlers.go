// Package server takes the reports of trackers, and writes each as a line of a journal.
package server

//go:generate go tool loopgen generate

import (
	"errors"
	"fmt"
	"io"

	"github.com/loopgen/loopgen/internal/e2e/trackers/gt06"
	"github.com/loopgen/loopgen/internal/e2e/trackers/jt808"
	"github.com/loopgen/loopgen/runtime/loop"
)

// GT06 is one tracker of that protocol.
type GT06 struct{ journal io.Writer }

// NewGT06 runs for each connection.
func NewGT06(journal io.Writer) *GT06 { return &GT06{journal} }

// Record takes a report that has no answer.
func (g *GT06) Record(_ loop.Conn[gt06.Ack], m gt06.Report) error {
	_, err := fmt.Fprintln(g.journal, m)
	return err
}

// Acknowledge takes one that has.
func (g *GT06) Acknowledge(c loop.Conn[gt06.Ack], m gt06.Report) error {
	if err := g.Record(c, m); err != nil {
		return err
	}
	return c.Write(gt06.Ack{Protocol: m.Protocol, Serial: m.Serial})
}

// OnError notes a sound frame with a bad body. The protocol has no answer to one.
func (g *GT06) OnError(_ loop.Conn[gt06.Ack], err error) error {
	if bad, ok := errors.AsType[*gt06.ReportError](err); ok {
		_, err = fmt.Fprintln(g.journal, bad)
	}
	return err
}

// Token is what a terminal gets when it registers.
const Token = "open~sesame" // ~ is the delimiter

type conn = loop.Conn[jt808.Platform]

// JT808 is one terminal of that protocol.
type JT808 struct {
	journal io.Writer
	serial  uint16 // of the next reply
}

// NewJT808 runs for each connection.
func NewJT808(journal io.Writer) *JT808 { return &JT808{journal: journal} }

// Register accepts any terminal.
func (j *JT808) Register(c conn, m jt808.Terminal) error {
	return j.answer(c, m, jt808.RegisterReply{Serial: m.Serial, Token: []byte(Token)}.PlatformBody())
}

// Authenticate says whether the token is right.
func (j *JT808) Authenticate(c conn, m jt808.Terminal, body jt808.Authenticate) error {
	if string(body.Token) != Token {
		return j.answer(c, m, general(m, jt808.ResultFailure))
	}
	return j.Accept(c, m)
}

// Accept gives the general reply.
func (j *JT808) Accept(c conn, m jt808.Terminal) error {
	return j.answer(c, m, general(m, jt808.ResultSuccess))
}

// Other takes the parts of a long message, and messages that are not described.
func (j *JT808) Other(c conn, m jt808.Terminal) error {
	if m.Split {
		return j.Accept(c, m)
	}
	return j.answer(c, m, general(m, jt808.ResultUnsupported))
}

// OnError answers a sound frame with a bad body.
func (j *JT808) OnError(c conn, err error) error {
	bad, ok := errors.AsType[*jt808.TerminalError](err)
	if !ok {
		return err
	}
	if _, err := fmt.Fprintln(j.journal, bad); err != nil {
		return err
	}
	return j.send(c, bad.Header.Phone, general(bad.Header, jt808.ResultMalformed))
}

func (j *JT808) answer(c conn, m jt808.Terminal, body jt808.PlatformBody) error {
	if _, err := fmt.Fprintln(j.journal, m); err != nil {
		return err
	}
	return j.send(c, m.Phone, body)
}

func (j *JT808) send(c conn, phone uint64, body jt808.PlatformBody) error {
	m := jt808.Platform{Phone: phone, Serial: j.serial, Body: body}
	j.serial++
	return c.Write(m)
}

func general(m jt808.Terminal, result jt808.Result) jt808.PlatformBody {
	return jt808.GeneralReply{Serial: m.Serial, ID: m.ID, Result: result}.PlatformBody()
}
