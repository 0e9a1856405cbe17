package digits_test

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/internal/base/digits"
	_ "stevedore/internal/testkit/testseed"
)

func TestAppendAgreesWithStrconv(t *testing.T) {
	check := func(value int64) {
		if got, want := string(digits.Append([]byte("x"), value)), "x"+strconv.FormatInt(value, 10); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	for four := range int64(10_000) { // each group of four digits, in each place
		for _, scale := range []int64{1, 1e4, 1e8, 1e12, 1e14, -1} {
			check(four * scale)
			check(four*scale - 1)
		}
	}
}

func TestSpellDividesExactlyOnEachSideOfEveryTenThousand(t *testing.T) {
	for high := range uint64(10_000) {
		for _, low := range []uint64{0, 9999} {
			spelt := binary.LittleEndian.AppendUint64(nil, digits.Format(high*10_000+low))
			require.Equal(t, fmt.Sprintf("%04d%04d", high, low), string(spelt))
		}
	}
}

func TestReadAgreesWithStrconv(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := []byte(rapid.StringMatching(`[0-9]{0,26}`).Draw(t, "digits"))
		if len(whole) > 0 && rapid.Bool().Draw(t, "spoiled") {
			whole[rapid.IntRange(0, len(whole)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		}

		n := rapid.IntRange(0, len(whole)).Draw(t, "length")
		want, err := strconv.ParseUint(string(whole[:n]), 10, 64)
		for _, text := range [][]byte{whole[:n], whole[:n:n]} {
			got, ok := digits.Read(text)
			require.Equal(t, err == nil && n <= 16, ok)
			if ok {
				require.EqualValues(t, want, got)
			}
		}
	})
}

func TestReadRefusesEveryOtherByteInEveryPlace(t *testing.T) {
	for at := range 16 {
		for b := range 256 {
			text := []byte("9999999999999999")
			text[at] = byte(b)
			_, ok := digits.Read(text)
			require.Equal(t, '0' <= b && b <= '9', ok, "%q", text)
		}
	}
}
