package errordata

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestARespellingIsToldFromACorrection(t *testing.T) {
	for exported, cells := range map[string][]string{
		"007":                    {"7", "7.00"},
		"1234.50":                {"1234.5", "1,234.50", "1.234,50", "1234,5", "$1,234.50", "1 234,50 €"},
		"-5":                     {"(5)", "5-"},
		"50%":                    {"0.5", "50.00%"},
		"0.123456789012":         {"0.123456789", "0.12"},
		"4111111111111111":       {"4.11111E+15", "4,11111E+15", "4111111111111110"},
		"12E3":                   {"1.20E+04", "12000"},
		"+4930123":               {"4930123"},
		"true":                   {"TRUE", "WAHR"},
		"2026-01-31":             {"1/31/2026", "31.01.26", "31-Jan-26", "January 31, 2026", "46053", "2026-01-31 00:00:00"},
		"2026-01-31 14:05:09.25": {"1/31/2026 14:05", "1/31/2026 2:05:09 PM"},
		"09:05:00":               {"9:05", "9:05:00 AM"},
		"01/02/2026":             {"1/2/2026", "2026-02-01"},
		"1-2":                    {"2-Jan", "01.02.2026"},
		"1.5":                    {"01. Mai"},
		" a\r\nb ":               {"a\nb"},
		"Zoë 李":                  {"Zoë ?", "Zoe\u0308 李", "ZoÃ« æ\u009dŽ"},
	} {
		for _, cell := range cells {
			require.True(t, isRespelling(cell, exported), "%q as %q", exported, cell)
		}
	}

	for exported, cells := range map[string][]string{
		"007":                 {"8", "70", ""},
		"12.50":               {"1250", "13", "12.51", "-12.5"},
		"1.5":                 {"5.1", "1.05"},
		"123456781":           {"123456780"},
		"true":                {"FALSE"},
		"2026-01-02":          {"2026-02-01", "1/3/2026", "1/2/2025"},
		"2026-01-31 14:05:09": {"1/31/2026 14:06", "1/31/2026 2:05 AM"},
		"north":               {"North"},
		"Zoe":                 {"Zoë"},
	} {
		for _, cell := range cells {
			require.False(t, isRespelling(cell, exported), "%q as %q", exported, cell)
		}
	}
}
