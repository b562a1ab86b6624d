package globalignore

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/appset-ext/appset-ext/internal/jqscan"
)

const bareKey = `(?:[A-Za-z0-9][-\w./]*|'[-\w./]+')`

var (
	bareKeys   = regexp.MustCompile(`(?:[Ll]abels|[Aa]nnotations)\.?(\[\s*` + bareKey + `(?:\s*,\s*` + bareKey + `)*\s*\])`)
	oneBareKey = regexp.MustCompile(`'?([-\w./]+)'?`)
)

// quoteBareKeys turns labels[example.com/team] into labels["example.com/team"], outside strings.
func quoteBareKeys(text string) string {
	code := jqscan.Code(text)
	var b strings.Builder
	done := 0
	for _, match := range bareKeys.FindAllStringSubmatchIndex(code, -1) {
		start, end := match[2], match[3]
		b.WriteString(text[done:start])
		b.WriteString(oneBareKey.ReplaceAllString(code[start:end], `"$1"`))
		done = end
	}
	return b.String() + text[done:]
}

// checkText refuses what should not reach the parser.
func checkText(text string) *Fault {
	code := jqscan.Code(text)
	if strings.TrimSpace(code) == "" {
		return &Fault{Problem: "the expression is empty", Fix: "remove it"}
	}
	for _, depth := range jqscan.Depths(code) {
		if depth > MaxNesting {
			return &Fault{Problem: fmt.Sprintf("nested deeper than the limit of %d", MaxNesting), Fix: "split it into several expressions"}
		}
	}
	return nil
}
