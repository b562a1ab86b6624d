// Package jqscan tells code from strings and comments in jq text that may not parse.
package jqscan

import (
	"iter"
	"strings"
)

// Comment stands, in the result of [Code], for each byte of a comment.
const Comment = '\t'

// Code returns text of the same length in which the insides of strings are underscores, comments
// are [Comment], and tabs are spaces. Interpolations are code. An open string ends with its line.
func Code(text string) string {
	code := []byte(text)
	var open []byte // the strings and parentheses that enclose the position
	for i := 0; i < len(code); i++ {
		inString := len(open) > 0 && open[len(open)-1] == '"'
		switch c := code[i]; {
		case inString && (c == '"' || c == '\n'), c == ')' && !inString && len(open) > 0:
			open = open[:len(open)-1]
		case inString && c == '\\' && i+1 < len(code):
			code[i] = '_'
			if i++; code[i] == '(' {
				open = append(open, '(')
			} else {
				code[i] = '_'
			}
		case inString:
			code[i] = '_'
		case c == '"' || c == '(':
			open = append(open, c)
		case c == '\t':
			code[i] = ' '
		case c == '#' && (i == 0 || strings.IndexByte(" \n,", code[i-1]) >= 0):
			for ; i < len(code) && code[i] != '\n'; i++ {
				code[i] = Comment
			}
		}
	}
	return string(code)
}

// Depths yields each position of the result of [Code], with the number of brackets open after it.
func Depths(code string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		depth := 0
		for i := range len(code) {
			switch code[i] {
			case '(', '[', '{':
				depth++
			case ')', ']', '}':
				depth = max(0, depth-1)
			}
			if !yield(i, depth) {
				return
			}
		}
	}
}
