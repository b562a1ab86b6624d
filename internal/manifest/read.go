// Package manifest reads Kubernetes manifests and Helm values from files, keeping their line numbers.
package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the largest file that is read.
const MaxBytes = 256 << 20

const stdinName = "<stdin>"

// A Document is one object of a file. The items of a List are documents of their own.
type Document struct {
	File string
	Node
	// Nested is true for an object that was found inside another document.
	Nested bool
}

// An Unread is a file that was not read from some line on, as it is not YAML or JSON there, or is a chart's template.
type Unread struct {
	File    string
	Line    int
	Problem string
	// Named is true unless the file was found in a directory.
	Named bool
	// Ours is true if it looks like a broken file of ours, and not like another tool's file or template.
	Ours bool
}

func (e *Unread) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Problem) }

// Read gives each document of some files and directories, or with "-" of stdin, to visit. It goes
// on after a failure, and returns them all.
func Read(paths []string, stdin io.Reader, visit func(Document)) []error {
	var errs []error
	for _, path := range paths {
		if path == "-" {
			errs = append(errs, read(stdinName, stdin, true, visit))
			continue
		}
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			errs = append(errs, readFile(path, true, visit))
			continue
		}
		// The separator makes the walk follow a link to the directory.
		root := path + string(filepath.Separator)
		errs = append(errs, filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				errs = append(errs, err)
			case entry.IsDir() && file != root && strings.HasPrefix(entry.Name(), "."):
				return filepath.SkipDir
			case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(file))):
				errs = append(errs, readFile(file, false, visit))
			}
			return nil
		}))
	}
	return slices.DeleteFunc(errs, func(err error) bool { return err == nil })
}

func readFile(path string, named bool, visit func(Document)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if isChartTemplate(path) {
		return &Unread{File: path, Line: 1, Problem: "is a chart's template: give the output of helm template", Named: named}
	}
	return read(path, file, named, visit)
}

var errorLine = regexp.MustCompile(`line (\d+): `)

func read(name string, r io.Reader, named bool, visit func(Document)) error {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxBytes+1))
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", name, err)
	case len(text) > MaxBytes:
		return fmt.Errorf("%s: larger than the limit of %d MiB", name, MaxBytes>>20)
	case len(text) == 0 && name == stdinName:
		return errors.New("standard input is empty: did the command before this one fail?")
	case json.Valid(text):
		text = surrogatePair.ReplaceAllFunc(text, joinSurrogates)
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var root yaml.Node
		switch err := decoder.Decode(&root); {
		case err == nil:
			visitItems(Document{File: name, Node: Node{root.Content[0]}}, visit)
		case errors.Is(err, io.EOF):
			return nil
		default:
			line, problem := SplitLine(strings.TrimPrefix(err.Error(), "yaml: "))
			return &Unread{name, max(line, 1), "not valid YAML or JSON: " + problem, named, name == stdinName || looksOurs(text)}
		}
	}
}

// surrogatePair matches the one escape of JSON that YAML lacks, or an escaped backslash that would hide it.
var surrogatePair = regexp.MustCompile(`\\\\|(?i)\\ud[89ab]..\\ud[c-f]..`)

func joinSurrogates(escape []byte) []byte {
	var character string
	if len(escape) == 2 || json.Unmarshal([]byte(`"`+string(escape)+`"`), &character) != nil {
		return escape
	}
	return []byte(character)
}

// SplitLine takes the line number, or zero, out of a message from the YAML parser.
func SplitLine(message string) (line int, rest string) {
	match := errorLine.FindStringSubmatch(message)
	if match == nil {
		return 0, message
	}
	line, _ = strconv.Atoi(match[1])
	return line, strings.Replace(message, match[0], "", 1)
}

func visitItems(d Document, visit func(Document)) {
	items := d.Node // a bare JSON array
	if strings.HasSuffix(d.Get("kind").Text(), "List") {
		items = d.Get("items")
	} else if len(items.Items()) == 0 {
		visit(d)
	}
	for _, item := range items.Items() {
		visit(Document{File: d.File, Node: item})
	}
}
