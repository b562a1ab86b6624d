// Package terminal writes other people's text to a terminal safely, and in colour where that is wanted.
package terminal

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"golang.org/x/term"
)

// Escape replaces whatever is not printable, line ends included, with its Go escape.
func Escape(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

// EscapeLines is Escape for text whose line ends are our own.
func EscapeLines(text string) string {
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = Escape(lines[i])
	}
	return strings.Join(lines, "\n")
}

// Is reports whether a writer is a terminal.
func Is(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// A Color is an ANSI colour.
type Color string

// The colours in use.
const (
	Plain  Color = ""
	Bold   Color = "1"
	Red    Color = "31"
	Green  Color = "32"
	Yellow Color = "33"
)

// A Printer prints lines of escaped text.
type Printer struct {
	w      *bufio.Writer
	colors bool
}

// NewPrinter returns a printer that uses colour only on a terminal, and only without NO_COLOR.
func NewPrinter(w io.Writer) *Printer {
	return &Printer{bufio.NewWriter(w), Is(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// Line prints one line.
func (p *Printer) Line(color Color, format string, args ...any) {
	text := Escape(fmt.Sprintf(format, args...))
	if p.colors && color != Plain {
		text = "\x1b[" + string(color) + "m" + text + "\x1b[0m"
	}
	_, _ = p.w.WriteString(text + "\n") // Flush reports the first failure
}

// Flush writes out what has been printed.
func (p *Printer) Flush() error { return p.w.Flush() }

// A Row is one line of a table.
type Row struct {
	Color Color
	Cells []string
}

// Table prints rows in aligned columns.
func (p *Printer) Table(rows []Row) {
	var aligned strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row.Cells))
		for i, cell := range row.Cells {
			cells[i] = Escape(cell)
		}
		_, _ = io.WriteString(table, strings.Join(cells, "\t")+"\n")
	}
	_ = table.Flush() // into memory
	for i, line := range strings.Split(aligned.String(), "\n")[:len(rows)] {
		p.Line(rows[i].Color, "%s", strings.TrimRight(line, " "))
	}
}

// Count writes a number with its noun.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
