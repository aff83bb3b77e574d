package openapi

import (
	"go/doc"
	"go/doc/comment"
	"go/types"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A docText is a doc comment, without its directives.
type docText struct{ text string }

// docOf leaves out the name that the comment of a method or a field begins with, which
// means nothing to a client: "Create places an order" is "Places an order".
func (s *source) docOf(obj types.Object) docText {
	text := strings.TrimSpace(s.commentOf(obj).Text())
	if _, isType := obj.(*types.TypeName); isType {
		return docText{text}
	}
	rest, named := strings.CutPrefix(text, obj.Name()+" ")
	switch verb, after, _ := strings.Cut(rest, " "); {
	case !named:
	case verb == "is" || verb == "are":
		text = capitalize(after)
	case strings.HasSuffix(verb, "s") && verb != "as":
		text = capitalize(rest)
	}
	return docText{text}
}

func capitalize(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

func (d docText) deprecated() bool { return strings.Contains("\n\n"+d.text, "\n\nDeprecated: ") }

func (d docText) markdown() string { return markdown(d.text) }

// split returns the first sentence, and the whole text if there is more.
func (d docText) split() (summary, description string) {
	// Without the mark, Synopsis would take "Authorizes ..." for a note of the authors.
	summary = strings.TrimSpace(strings.TrimPrefix(new(doc.Package).Synopsis("_ "+d.text), "_"))
	if summary == strings.Join(strings.Fields(d.text), " ") {
		return strings.TrimSuffix(summary, "."), ""
	}
	return strings.TrimSuffix(summary, "."), d.markdown()
}

func (d docText) annotate(s *schema) { s.Description, s.Deprecated = d.markdown(), d.deprecated() }

// markdown converts Go's doc syntax, and escapes what would be markup only in CommonMark.
func markdown(text string) string {
	printer := comment.Printer{
		HeadingID:  func(*comment.Heading) string { return "" },
		DocLinkURL: func(*comment.DocLink) string { return "" },
	}
	return strings.TrimSpace(string(printer.Markdown(new(comment.Parser).Parse(text))))
}

func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}
