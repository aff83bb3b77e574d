//go:build linux

package main

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A table has a header for its first row and names in its first column.
type table struct {
	title string
	rows  [][]string
	lead  *lead // nil if there is nothing to chart
}

// String renders Markdown that also lines up in a terminal.
func (t table) String() string {
	escape := strings.NewReplacer(`|`, `\|`, `\`, `\\`, "\n", " ").Replace
	widths := make([]int, len(t.rows[0]))
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(escape(cell)))
		}
	}
	var b strings.Builder
	fmt.Fprintf(&b, "### %s\n\n", t.title)
	for n, row := range t.rows {
		fmt.Fprintf(&b, "| %-*s |", widths[0], escape(row[0]))
		for i, cell := range row[1:] {
			fmt.Fprintf(&b, " %*s |", widths[i+1], escape(cell))
		}
		if n == 0 {
			fmt.Fprintf(&b, "\n|%s|", strings.Repeat("-", widths[0]+2))
			for _, width := range widths[1:] {
				fmt.Fprintf(&b, "%s:|", strings.Repeat("-", width+1))
			}
		}
		b.WriteByte('\n')
	}
	return b.String()
}

func fixed(x float64, decimals int) string { return strconv.FormatFloat(x, 'f', decimals, 64) }

func mebibytes(bytes int) string { return fixed(float64(bytes)/(1<<20), 1) }
