package oracle

import (
	"context"
	"strings"
	"unicode/utf16"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"

	"stevedore/connectors"
	"stevedore/connectors/columncheck"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// charset is the database's character set. The server replaces a character that it lacks with ¿, and says nothing.
type charset struct{ name string }

var encodings = map[string]encoding.Encoding{
	"WE8ISO8859P1":  charmap.ISO8859_1,
	"EE8ISO8859P2":  charmap.ISO8859_2,
	"CL8ISO8859P5":  charmap.ISO8859_5,
	"AR8ISO8859P6":  charmap.ISO8859_6,
	"EL8ISO8859P7":  charmap.ISO8859_7,
	"IW8ISO8859P8":  charmap.ISO8859_8,
	"WE8ISO8859P9":  charmap.ISO8859_9,
	"WE8ISO8859P15": charmap.ISO8859_15,
	"EE8MSWIN1250":  charmap.Windows1250,
	"CL8MSWIN1251":  charmap.Windows1251,
	"WE8MSWIN1252":  charmap.Windows1252,
	"EL8MSWIN1253":  charmap.Windows1253,
	"TR8MSWIN1254":  charmap.Windows1254,
	"IW8MSWIN1255":  charmap.Windows1255,
	"AR8MSWIN1256":  charmap.Windows1256,
	"BLT8MSWIN1257": charmap.Windows1257,
	"VN8MSWIN1258":  charmap.Windows1258,
	"TH8TISASCII":   charmap.Windows874,
	"JA16SJIS":      japanese.ShiftJIS,
	"JA16SJISTILDE": japanese.ShiftJIS,
	"JA16EUC":       japanese.EUCJP,
	"JA16EUCTILDE":  japanese.EUCJP,
	"KO16MSWIN949":  korean.EUCKR,
	"ZHS16GBK":      simplifiedchinese.GBK,
	"ZHT16MSWIN950": traditionalchinese.Big5,
}

func (c *catalog) findCharset(ctx context.Context) error {
	if c.charset != nil {
		return nil
	}
	result, err := c.firstValue(ctx, "SELECT value FROM nls_database_parameters WHERE parameter = 'NLS_CHARACTERSET'")
	if err == nil {
		c.charset = &charset{name: result.First.Text}
	}
	return err
}

func (c *charset) isUnicode() bool { return c.name == "AL32UTF8" || c.name == "UTF8" }

// check accepts text that the character set holds in so many bytes. Of a set that is not known, only ASCII is sure.
func (c *charset) check(mostBytes int) connectors.Check {
	fits := columncheck.Bytes(mostBytes)
	known := encodings[c.name]
	if c.isUnicode() {
		return fits
	}

	return func(values *record.Column, row int) error {
		text := values.Bytes(row)
		if isASCII(text) {
			return fits(values, row)
		}

		if known == nil {
			return errcode.InvalidValue.Errorf(
				"has a character beyond ASCII, which the database's character set, %s, is not known to hold", c.name)
		}

		encoded, err := known.NewEncoder().Bytes(text)
		if err != nil {
			return errcode.InvalidValue.Errorf("has a character that the database's character set, %s, lacks", c.name)
		}
		if len(encoded) > mostBytes {
			return errcode.TooLong.Errorf("takes %d bytes, and the column holds %d", len(encoded), mostBytes)
		}

		return nil
	}
}

// isNational tells the types whose character set is always Unicode, and that can be bound as bytes.
func isNational(native string) bool {
	return strings.HasPrefix(native, "NVARCHAR2(") || strings.HasPrefix(native, "NCHAR(")
}

// utf16Units bounds a national column, in which a character such as an emoji counts twice.
func utf16Units(most int) connectors.Check {
	return func(values *record.Column, row int) error {
		units := 0
		for _, character := range string(values.Bytes(row)) {
			units += utf16.RuneLen(character)
		}
		if units > most {
			return errcode.TooLong.Errorf("takes %d UTF-16 units, and the column holds %d", units, most)
		}
		return nil
	}
}
