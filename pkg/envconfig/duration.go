package envconfig

import (
	"errors"
	"regexp"
	"strings"
	"time"
)

var leadingDays = regexp.MustCompile(`^([0-9.]+)d`)

// ParseDuration reads a duration of at least a second as Go writes it, and also days: 90m, 4h, 7d, 1d12h.
// Its error completes a sentence such as "the age is ...".
func ParseDuration(typed string) (time.Duration, error) {
	const hoursADay, longest = 24, 100 * 365 * 24 * time.Hour
	text := strings.Join(strings.Fields(unquote(strings.TrimSpace(typed))), "")
	if strings.Contains(text, "M") {
		return 0, errors.New("ambiguous: M may be minutes or months")
	}
	text = strings.ToLower(text)

	var days, rest time.Duration
	var daysErr, restErr error
	match := leadingDays.FindStringSubmatch(text)
	if match != nil {
		days, daysErr = time.ParseDuration(match[1] + "h")
		text = text[len(match[0]):]
	}
	if text != "" || match == nil {
		rest, restErr = time.ParseDuration(text)
	}
	switch {
	case daysErr != nil || restErr != nil || days > 0 && rest < 0:
		return 0, errors.New("not a number with a unit of s, m, h or d")
	case days > longest/hoursADay || rest > longest:
		return 0, errors.New("longer than 100 years")
	case days*hoursADay+rest < time.Second:
		return 0, errors.New("less than a second")
	default:
		return days*hoursADay + rest, nil
	}
}
