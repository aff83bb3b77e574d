package admin

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"strconv"
	"strings"
	"time"
)

// These stand in for net/http/pprof, whose mere import puts its handlers on
// http.DefaultServeMux, and so perhaps on a public port.

const (
	profilesPath = "/debug/pprof/"
	maxRecording = 10 * time.Minute
)

func addProfiles(mux *http.ServeMux) {
	mux.HandleFunc("GET "+profilesPath+"{$}", listProfiles)
	mux.HandleFunc("GET "+profilesPath+"{name}", snapshot)
	mux.Handle("GET "+profilesPath+"profile", recording{pprof.StartCPUProfile, pprof.StopCPUProfile, "30"})
	mux.Handle("GET "+profilesPath+"trace", recording{trace.Start, trace.Stop, "1"})
}

func listProfiles(w http.ResponseWriter, _ *http.Request) {
	paths := []string{profilesPath + "profile?seconds=30", profilesPath + "trace?seconds=1"}
	for _, p := range pprof.Profiles() {
		paths = append(paths, profilesPath+p.Name())
	}
	reply(w, http.StatusOK, strings.Join(paths, "\n"))
}

func snapshot(w http.ResponseWriter, r *http.Request) {
	profile := pprof.Lookup(r.PathValue("name"))
	debug, err := strconv.Atoi(cmp.Or(r.FormValue("debug"), "0"))
	switch {
	case profile == nil:
		reply(w, http.StatusNotFound, "there is no such profile; "+profilesPath+" lists them")
	case err != nil:
		reply(w, http.StatusBadRequest, "debug must be 0, 1 or 2")
	case r.FormValue("seconds") != "":
		reply(w, http.StatusBadRequest, "this profile takes no seconds; fetch it twice, and compare with go tool pprof -base")
	default:
		if cmp.Or(r.FormValue("gc"), "0") != "0" {
			runtime.GC()
		}
		_ = profile.WriteTo(w, debug) // fails only if the client has gone
	}
}

// A recording is a profile that is taken over some time.
type recording struct {
	start   func(io.Writer) error
	stop    func()
	seconds string // by default
}

func (p recording) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	seconds, err := strconv.ParseFloat(cmp.Or(r.FormValue("seconds"), p.seconds), 64)
	if valid := err == nil && seconds > 0 && seconds <= maxRecording.Seconds(); !valid {
		reply(w, http.StatusBadRequest, fmt.Sprintf("seconds must be above 0, and at most %v", maxRecording.Seconds()))
		return
	}
	length := time.Duration(seconds * float64(time.Second))
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(length + writeTimeout)) // as for WriteTo
	w.Header().Set("Content-Type", "application/octet-stream")
	if err := p.start(w); err != nil { // one is under way
		reply(w, http.StatusConflict, err.Error())
		return
	}
	defer p.stop()
	select {
	case <-time.After(length):
	case <-r.Context().Done():
	}
}
