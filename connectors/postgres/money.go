package postgres

import (
	"bytes"
	"context"
	"encoding/binary"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

const moneyOID = 790

// moneyFormat is what lc_monetary makes of money, which the server stores as a count of the smallest unit.
type moneyFormat struct {
	places int
	mark   byte // the decimal mark
}

func (c catalog) moneyFormat(ctx context.Context) (moneyFormat, error) {
	rows, err := c.Rows(ctx, "SELECT scale(1::money::numeric), 7::money")
	if err != nil {
		return moneyFormat{}, err
	}
	format := moneyFormat{mark: '.'}
	format.places, _ = strconv.Atoi(rows[0][0]) // the server wrote it
	if _, rest, _ := strings.Cut(rows[0][1], "7"); format.places > 0 && rest != "" {
		format.mark = rest[0]
	}
	return format, nil
}

func (f moneyFormat) valueType() record.Type {
	const int64Digits = 19
	return record.Type{Kind: record.Decimal, Precision: int64Digits, Scale: f.places}
}

// appendDecimal reads money in its binary form.
func (f moneyFormat) appendDecimal(out, units []byte) []byte {
	count := big.NewInt(int64(binary.BigEndian.Uint64(units)))
	unitsInOne := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(f.places)), nil)
	return append(out, new(big.Rat).SetFrac(count, unitsInOne).FloatString(f.places)...)
}

// format writes a canonical decimal as the server reads money. Brackets mean a negative amount in every locale.
func (f moneyFormat) format(decimal []byte) []byte {
	digits, isNegative := bytes.CutPrefix(decimal, []byte("-"))
	digits = bytes.Replace(digits, []byte("."), []byte{f.mark}, 1)
	if isNegative {
		return []byte("(" + string(digits) + ")")
	}
	return digits
}

var (
	plainAmount = regexp.MustCompile(`^[-(+]?\d+(?:([.,])(\d*))?\)?$`)
	amountsEnd  = regexp.MustCompile(`(\D)(\d+)\D*$`)
)

// check judges an amount that goes to the server as it was written, inside an array or a composite.
// The server skips a thousands mark wherever it stands, and rounds.
func (f moneyFormat) check(text []byte) error {
	text = bytes.TrimSpace(text)
	if plain := plainAmount.FindSubmatch(text); plain != nil {
		mark := plain[1]
		fraction := bytes.TrimRight(plain[2], "0")
		if len(mark) == 0 || f.places > 0 && mark[0] == f.mark && len(fraction) <= f.places {
			return nil
		}
	} else if end := amountsEnd.FindSubmatch(text); end != nil {
		// It has a currency's symbol or groups of digits, as the server writes it.
		const groupDigits = 3
		mark := end[1][0]
		digits := len(end[2])
		endsInFraction := f.places > 0 && mark == f.mark && digits == f.places
		isWhole := f.places == 0 && (digits == groupDigits || mark != '.' && mark != ',')
		if endsInFraction || isWhole {
			return nil
		}
	}

	return errcode.WouldRound.Errorf("is not an amount as this server writes it, with %d places after %q; "+
		"a JSON list of numbers is read in every locale", f.places, f.mark)
}
