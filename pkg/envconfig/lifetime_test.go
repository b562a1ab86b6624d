package envconfig

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestExpiresAfterAsTyped(t *testing.T) {
	read := func(fields string) Config {
		return FromConfigMap(map[string]string{KeyPrefix + "rules": "{jsonPointers: /spec/source, " + fields + "}"})
	}
	for typed, want := range map[string]time.Duration{
		"4h": 4 * time.Hour, "90m": 90 * time.Minute, "7d": 168 * time.Hour, "1d12h": 36 * time.Hour, "1.5d": 36 * time.Hour, `" 7 D "`: 168 * time.Hour, "1h 30m": 90 * time.Minute,
	} {
		config := read("expiresAfter: " + typed)
		assert.Empty(t, config.Faults, typed)
		assert.Equal(t, want, config.Specs[0].ExpiresAfter, typed)
	}
	for typed, want := range map[string]string{
		"4": "unit", "1w": "unit", "4 hours": "unit", "null": "unit", `""`: "unit", "1d-1h": "unit",
		"0": "less than a second", "0d": "less than a second", "-1h": "less than a second", "1M": "minutes or months", "999999d": "100 years",
		"1h, onlyEdits: false": "imply it",
	} {
		assert.ErrorContains(t, read("expiresAfter: "+typed).Faults.Err(), want, typed)
	}
}

func TestOnRuleRemoval(t *testing.T) {
	read := func(value string) Config { return FromConfigMap(map[string]string{KeyPrefix + "onruleremoval": value}) }
	policy, faults := Compile(read("keep"), read(` "Revert"`+"\r\n"), read(""))
	assert.Empty(t, faults)
	assert.True(t, policy.RevertOnRuleRemoval)
	assert.False(t, read("keep").RevertOnRuleRemoval)
	assert.ErrorContains(t, read("revret").Faults.Err(), "did you mean revert")
}
