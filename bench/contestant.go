//go:build linux

package main

import (
	"encoding/hex"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/loopgen/loopgen/bench/duel"
)

// A contestant is a recipe for a server. In its commands, outMark is a path of
// its own that does not exist yet.
type contestant struct {
	name   string
	needs  []string // programs on PATH, or absolute paths; without one it is left out
	build  []string // run in this directory; may be empty
	run    []string
	warmUp time.Duration
}

const (
	outMark      = "{out}"
	nativeWarmUp = 300 * time.Millisecond
	jvmWarmUp    = 8 * time.Second // the JIT compiler shares the server's core
)

// ceiling is the most that an echo server can do on this kernel.
var ceiling = &contestant{
	name:   "ceiling",
	needs:  []string{"cc"},
	build:  []string{"cc", "-O2", "-o", outMark, "peers/ceiling/ceiling.c"},
	run:    []string{outMark, duel.PortMark},
	warmUp: nativeWarmUp,
}

// cannedCeiling is the most that a server of x can do: it counts the bytes of
// requests, and answers each with a reply that it has ready. That is x.Reply and
// x.Tail, with nothing between.
func cannedCeiling(x duel.Exchange) *contestant {
	pair := func(x duel.Exchange) []string {
		return []string{strconv.Itoa(len(x.Request)), hex.EncodeToString([]byte(x.Reply + x.Tail))}
	}
	var handshake []string
	if x.Handshake != nil {
		handshake = pair(*x.Handshake)
	}
	c := *ceiling
	c.run = slices.Concat(c.run, handshake, pair(x))
	return &c
}

// goServer is the main package in dir, built in the module that holds it. It
// takes -listen.
func goServer(name, dir string, tags ...string) *contestant {
	return &contestant{
		name:   name,
		build:  []string{"go", "build", "-C", dir, "-buildvcs=false", "-tags", strings.Join(tags, ","), "-o", outMark, "."},
		run:    []string{outMark, "-listen", "127.0.0.1:" + duel.PortMark},
		warmUp: nativeWarmUp,
	}
}

// with returns a contestant that is c with more flags.
func (c *contestant) with(flags ...string) *contestant {
	flagged := *c
	flagged.run = slices.Concat(c.run, flags)
	return &flagged
}

// nettyServer is the class in source, on Debian's libnetty-java, with its core and
// moreJars. It takes a port.
func nettyServer(source string, moreJars ...string) *contestant {
	core := []string{"netty-common", "netty-buffer", "netty-resolver", "netty-transport", "netty-codec", "jctools-core"}
	var jars []string
	for _, jar := range append(core, moreJars...) {
		jars = append(jars, "/usr/share/java/"+jar+".jar")
	}
	classPath := strings.Join(jars, ":")
	return &contestant{
		name:  "netty",
		needs: append([]string{"java", "javac"}, jars...),
		build: []string{"javac", "-cp", classPath, "-d", outMark, source},
		run: []string{
			"java", "-cp", classPath + ":" + outMark,
			"-XX:+UseSerialGC", // the cheapest on one core
			"-XX:-UsePerfData", // a killed JVM would leave the file behind
			"-Djava.net.preferIPv4Stack=true",
			"-Dio.netty.leakDetection.level=disabled",
			"-Dio.netty.buffer.checkBounds=false",
			"-Dio.netty.buffer.checkAccessible=false",
			// Netty's fast paths for direct buffers and the selector reach into the JDK.
			"-Dio.netty.tryReflectionSetAccessible=true",
			"--add-opens=java.base/java.nio=ALL-UNNAMED",
			"--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
			"--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
			strings.TrimSuffix(filepath.Base(source), ".java"), duel.PortMark,
		},
		warmUp: jvmWarmUp,
	}
}

// shellCommand is a server that is already built. It takes the shell's place,
// so that it is the process measured, and is given any flags that a trial adds.
func shellCommand(name, command string) *contestant {
	return &contestant{name: name, run: []string{"sh", "-c", "exec " + command + ` "$@"`, name}, warmUp: nativeWarmUp}
}
