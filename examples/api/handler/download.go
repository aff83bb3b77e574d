package handler

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
)

const maxLines = 1_000_000_000

// Download is a plain net/http handler, on a goroutine of its own. A write waits
// for a slow client, so the file is never in memory.
func (API) Download(w http.ResponseWriter, r *http.Request) {
	lines, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("lines"), "1000000"))
	if err != nil || lines < 0 || lines > maxLines {
		http.Error(w, fmt.Sprint("lines must be a number from 0 to ", maxLines), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Content-Disposition", `attachment; filename="lines.txt"`)
	if r.Method == http.MethodHead {
		return
	}
	for i := range lines {
		if _, err := fmt.Fprintln(w, "line", i+1); err != nil {
			return // the client has gone
		}
	}
}
