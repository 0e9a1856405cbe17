package extrarows

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// label is how surely a text names a total. A row needs none, since its sums can prove it in any language.
type label uint8

const (
	noLabel    label = iota
	mayBeTotal       // such as "All" or "Total Recall"
	saysTotal
)

const (
	// totalWords mean nothing else, on their own.
	totalWords = `total, totals, subtotal, subtotals, sub-total, sub total, grand total, grandtotal, sum total, overall total,
		totaux, sous-total, total général, total general, total geral, totales, gran total,
		totale, subtotale, totale complessivo, totale generale,
		totaal, subtotaal, eindtotaal, totalt, totalsum, totalsumma, delsumma, delsum, i alt, ialt, hovedtotal, samtals,
		summe, gesamt, gesamtsumme, zwischensumme, endsumme, insgesamt, gesamtergebnis, gesamtbetrag,
		yhteensä, kaikki yhteensä, välisumma, kokku, kopā, iš viso, razem, ogółem, łącznie, suma końcowa,
		celkem, součet, celkový součet, spolu, celkom,
		összesen, végösszeg, skupaj, ukupno, укупно, вкупно, общо, всичко, итого, всего, общий итог, итог, разом, усього, всього,
		σύνολο, συνολο, γενικό σύνολο, toplam, genel toplam, ara toplam, gjithsej, cəmi, jami, барлығы, нийт, სულ, ընդամենը,
		المجموع, الإجمالي, الاجمالي, إجمالي, مجموع, جمع کل, סה"כ, סה״כ, סך הכל, कुल, कुल योग, মোট, மொத்தம், รวม, รวมทั้งหมด, ยอดรวม,
		tổng, tổng cộng, jumlah, kabuuan, jumla, cyfanswm, iomlán, guztira,
		合計, 合计, 総計, 总计, 總計, 小計, 小计, 共计, 共計, 総合計, 总和, 总数, 総数, 합계, 총계, 소계, 총합계`
	// ambiguousWords also serve as names or as values.
	ambiguousWords = `sum, sums, suma, summa, soma, somma, somme, сумма, сума, összeg, ergebnis,
		viso, cộng, योग, جمع, 計, 计, 계, all, overall, average, mean`
)

var (
	labelByWord = map[string]label{}
	// The first and last three bytes of each word rule most texts out before the map.
	starts, ends prefixFilter
)

func init() {
	for list, kind := range map[string]label{totalWords: saysTotal, ambiguousWords: mayBeTotal} {
		for word := range strings.SplitSeq(list, ",") {
			word = strings.TrimSpace(word)
			labelByWord[word] = kind
			first, size := utf8.DecodeRuneInString(word)
			for _, spelled := range []string{word, strings.ToUpper(word), string(unicode.ToUpper(first)) + word[size:]} {
				starts.add([]byte(spelled))
				ends.add([]byte(spelled[len(spelled)-keyBytes:]))
			}
		}
	}
}

const keyBytes = 3

// prefixFilter is a Bloom filter on the first bytes of texts, in upper or lower case. It may hold a text that was never added.
type prefixFilter [1 << 14 / 64]uint64

func keyOf(text []byte) (word int, bit uint64) {
	var key uint32
	if len(text) >= keyBytes {
		key = uint32(text[0])<<16 | uint32(text[1])<<8 | uint32(text[2]) | 0x202020
	} else if len(text) > 0 {
		key = uint32(text[0] | 0x20)
	}
	key = key * 0x9e3779b1 >> (32 - 14)
	return int(key / 64), 1 << (key % 64)
}

func (s *prefixFilter) add(text []byte) {
	word, bit := keyOf(text)
	s[word] |= bit
}

func (s *prefixFilter) mayHold(text []byte) bool {
	word, bit := keyOf(text)
	return s[word]&bit != 0
}

const decoration = " \t:.*=-+_#>()[]"

var isDecoration = func() (set [256]bool) {
	for i := range len(decoration) {
		set[decoration[i]] = true
	}
	return set
}()

func labelOf(text []byte) label {
	const longest = 80
	if len(text) < keyBytes || len(text) > longest {
		return noLabel
	}
	if isDigit(text[0]) && isDigit(text[len(text)-1]) {
		return noLabel
	}
	if isDecoration[text[0]] || isDecoration[text[len(text)-1]] {
		return labelOf(bytes.Trim(text, decoration))
	}

	mayStart := starts.mayHold(text)
	mayEnd := ends.mayHold(text[len(text)-keyBytes:])
	if !mayStart && !mayEnd || mayStart != mayEnd && isOneASCIIWord(text) {
		return noLabel
	}

	lower := strings.ToLower(string(text))
	if whole := labelByWord[lower]; whole != noLabel {
		return whole
	}

	words := strings.FieldsFunc(lower, func(r rune) bool { return unicode.IsSpace(r) || r == ':' || r == '(' })
	if len(words) > 0 && (labelByWord[words[0]] == saysTotal || labelByWord[words[len(words)-1]] == saysTotal) {
		return mayBeTotal
	}

	return noLabel
}

func isDigit(b byte) bool { return b-'0' <= 9 }

func isOneASCIIWord(text []byte) bool {
	return !slices.ContainsFunc(text, func(b byte) bool { return b < 'A' || b > 'z' })
}
