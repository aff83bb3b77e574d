//go:build linux

package main

import (
	"fmt"
	"html"
	"math"
	"strings"
)

// subject is the contestant whose leads are charted.
const subject = "loopgen"

// A lead is how the subject did against the best of its rivals in one trial.
type lead struct {
	title, rival string
	ratio        float64 // above 1 where the subject is better
}

// leadAmong finds the rival that gives the least ratio, or returns nil if either
// side is missing. The ceiling is a limit and no rival, and nor is a variant of the subject.
func leadAmong(names []string, ratio func(subject, rival int) float64) (least *lead) {
	for i, ours := range names {
		for j, theirs := range names {
			if ours != subject || strings.HasPrefix(theirs, subject) || theirs == ceiling.name {
				continue
			}
			if r := ratio(i, j); least == nil || r < least.ratio {
				least = &lead{rival: theirs, ratio: r}
			}
		}
	}
	return least
}

// chart draws the leads as SVG. Its scale is logarithmic, so that a loss looks as
// large as the same win.
func chart(leads []lead) string {
	const width, row, top, labels, level, perDoubling = 1000, 22, 56, 470, 640, 80
	x := func(ratio float64) float64 { return level + perDoubling*min(max(math.Log2(ratio), -2), 3) }
	bottom := top + row*len(leads)

	var b strings.Builder
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="12">
<rect width="100%%" height="100%%" fill="white"/>
<text x="%d" y="20" text-anchor="middle" font-size="15">%s over the best other server in each trial; right is better</text>
`, width, bottom+10, width/2, subject)
	for _, tick := range []float64{0.25, 0.5, 1, 2, 4, 8} {
		fmt.Fprintf(&b, `<path d="M%.0f %dV%d" stroke="#ddd"/><text x="%.0[1]f" y="%[4]d" text-anchor="middle">%gx</text>`+"\n",
			x(tick), top-4, bottom, top-10, tick)
	}
	for i, l := range leads {
		y, colour := top+row*i+row/2, "#0072b2"
		if l.ratio < 1 {
			colour = "#d55e00"
		}
		fmt.Fprintf(&b, `<text x="%d" y="%d" text-anchor="end">%s</text>`, labels, y+4, html.EscapeString(l.title))
		fmt.Fprintf(&b, `<path d="M%d %dH%.1f" stroke="%s" stroke-width="14"/>`, level, y, x(l.ratio), colour)
		fmt.Fprintf(&b, `<text x="%.1f" y="%d">%.2fx %s</text>`+"\n", max(x(l.ratio), level)+6, y+4, l.ratio, html.EscapeString(l.rival))
	}
	b.WriteString("</svg>\n")
	return b.String()
}
