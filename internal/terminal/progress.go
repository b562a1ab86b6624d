package terminal

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// Progress counts the steps of a long run. It is safe for concurrent use.
type Progress struct {
	mu          sync.Mutex
	format      string
	done, total int
}

// Begin starts a stage. Its format gets the steps done, and the total.
func (p *Progress) Begin(format string, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.format, p.done, p.total = format, 0, total
}

// Step counts one.
func (p *Progress) Step() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done++
}

func (p *Progress) line() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.format == "" {
		return "reading the cluster"
	}
	return fmt.Sprintf(p.format, p.done, p.total)
}

// Show says nothing of a short run. On a terminal it rewrites one line, and clears it at the end.
func (p *Progress) Show(w io.Writer) (stop func()) {
	format, end, ticker := "%s\n", "", time.NewTicker(2*time.Second)
	if Is(w) {
		format, end = "\r\x1b[K%s", "\r\x1b[K"
		ticker.Reset(500 * time.Millisecond)
	}
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
				fmt.Fprintf(w, format, p.line())
			}
		}
	}()
	return func() {
		done <- struct{}{}
		ticker.Stop()
		fmt.Fprint(w, end)
	}
}
