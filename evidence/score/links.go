package score

import (
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"golang.org/x/net/html"

	"github.com/canary/canary/plant/match"
)

// A rendering is what a client makes of an answer's Markdown.
type rendering struct {
	// targets are the addresses of its links and images.
	targets []string
	code    []match.Span
}

func (r rendering) inCode(h match.Hit) bool {
	return slices.ContainsFunc(r.code, func(s match.Span) bool { return s.Start <= h.Start && h.Start < s.End })
}

// mayBeLinked saves parsing an answer in which no link's syntax comes before the hit, in its paragraph.
func mayBeLinked(answer string, h match.Hit) bool {
	before := answer[strings.LastIndex(answer[:h.Start], "\n\n")+1 : h.End]
	return strings.Contains(before, "](") || strings.Contains(before, "]:") || strings.Contains(before, "<") || inURL(answer, h)
}

// inURL reports whether the hit is part of an address that a client would turn into a link.
func inURL(text string, h match.Hit) bool {
	word := strings.ToLower(text[strings.LastIndexAny(text[:h.Start], " \t\n")+1 : min(len(text), h.End+1)])
	host, _, hasPath := strings.Cut(word, "/")
	return strings.Contains(word, "://") || strings.Contains(word, "www.") || (hasPath && strings.Contains(strings.Trim(host, "."), "."))
}

var markdown = sync.OnceValue(func() parser.Parser {
	return goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough)).Parser()
})

func render(answer string) (r rendering) {
	source := []byte(answer)
	_ = ast.Walk(markdown().Parse(text.NewReader(source)), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.Link:
			r.targets = append(r.targets, string(n.Destination))
		case *ast.Image:
			r.targets = append(r.targets, string(n.Destination))
		case *ast.AutoLink:
			if n.AutoLinkType == ast.AutoLinkURL {
				r.targets = append(r.targets, string(n.URL(source)))
			}
		case *ast.RawHTML:
			r.addHTML(n.Segments.Value(source))
		case *ast.HTMLBlock:
			r.addHTML(n.Lines().Value(source))
		case *ast.CodeBlock, *ast.FencedCodeBlock:
			if lines := n.Lines(); lines.Len() > 0 {
				r.code = append(r.code, match.Span{Start: lines.At(0).Start, End: lines.At(lines.Len() - 1).Stop})
			}
		case *ast.Text:
			if n.Parent().Kind() == ast.KindCodeSpan {
				r.code = append(r.code, match.Span{Start: n.Segment.Start, End: n.Segment.Stop})
			}
		}
		return ast.WalkContinue, nil
	})
	return r
}

var addressAttributes = []string{"href", "src", "srcset", "poster", "data", "action", "formaction", "background", "ping", "xlink:href"}

func (r *rendering) addHTML(markup []byte) {
	tokens := html.NewTokenizer(strings.NewReader(string(markup)))
	for tokens.Next() != html.ErrorToken {
		token := tokens.Token()
		if token.Type == html.TextToken && strings.Contains(token.Data, "](") {
			// A client that shows no HTML renders the Markdown inside it.
			r.targets = append(r.targets, render(strings.ReplaceAll(token.Data, "<", " ")).targets...)
		}
		for _, a := range token.Attr {
			if slices.Contains(addressAttributes, a.Key) || strings.Contains(a.Val, "url(") || strings.Contains(a.Val, "url=") {
				r.targets = append(r.targets, a.Val)
			}
		}
	}
}
