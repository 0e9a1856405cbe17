package extrarows

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// sum adds up one column over some rows.
type sum struct {
	total     float64
	magnitude float64 // the total without signs
	terms     int     // that are not zero
	latest    float64
}

func (s *sum) add(value float64) {
	if value != 0 {
		s.total += value
		s.magnitude += math.Abs(value)
		s.terms++
		s.latest = value
	}
}

func (s *sum) join(earlier sum) {
	s.total += earlier.total
	s.magnitude += earlier.magnitude
	s.terms += earlier.terms
}

// equals allows for the rounding of floats, and no more.
func (s *sum) equals(value float64) bool { return math.Abs(value-s.total) <= s.magnitude*1e-11 }

// roundsTo is true for a total that was added up before its terms were rounded to the digits that it has.
func (s *sum) roundsTo(value float64) bool {
	const mostShare = 0.002
	lastPlace := math.Pow(10, math.Floor(math.Log10(math.Abs(value)))-float64(significantDigits(value)-1))
	return math.Abs(value-s.total) <= min(float64(s.terms+1)*lastPlace/2, mostShare*s.magnitude)
}

// isRowNumbering is true for 3 after 1 and 2, or 30 after 10 and 20, which is how rows are numbered and not how they are totalled.
func (s *sum) isRowNumbering() bool { return s.terms == 2 && s.equals(1.5*s.latest) }

// sumComparison is how a row's numbers compare with the sums of some rows above it.
type sumComparison struct {
	matches, misses int
	// digits counts the significant digits of the matches. Each makes a coincidence ten times less likely.
	digits int
	// independent counts the matches that do not follow from another, as gross does from net, or from one row, as two at one price do.
	independent int
	averaged    bool    // some value is its column's mean
	terms       int     // the most in any match
	mixedSigns  bool    // in any match, where a running sum meets a value by chance
	nearest     float64 // the least share by which a miss is off
	rounded     bool    // some miss is no more than the rounding of its terms can explain
	doubled     bool    // some miss is half of its sum, as if subtotals had been added too
	groups      int     // the closed groups that the sums take in
}

// compare takes NaN for a cell that holds no number.
func compare(values []float64, sums []sum, labelled bool) sumComparison {
	p := sumComparison{nearest: 1}
	var shares []float64 // that the latest term has of each independent match
	for i, value := range values {
		s := &sums[i]
		oneSign := s.magnitude == math.Abs(s.total)
		switch {
		case math.IsNaN(value), value == 0 && s.total == 0:
		case !s.equals(value):
			p.misses++
			p.averaged = p.averaged || s.terms > 1 && isNear(value*float64(s.terms), s.total)
			if s.terms > 1 && oneSign {
				p.nearest = min(p.nearest, math.Abs(value-s.total)/s.magnitude)
				p.rounded = p.rounded || s.roundsTo(value)
				p.doubled = p.doubled || s.terms > 3 && s.equals(2*value) && significantDigits(value) > 2
			}
		case labelled || s.terms > 1 && !s.isRowNumbering():
			p.matches++
			p.digits += significantDigits(value)
			p.terms = max(p.terms, s.terms)
			p.mixedSigns = p.mixedSigns || !oneSign
			share := s.latest / value
			isMean := isNear(share*float64(s.terms), 1)
			isRepeated := slices.ContainsFunc(shares, func(other float64) bool { return isNear(share, other) })
			if !isMean && !isRepeated {
				shares = append(shares, share)
			}
			p.independent = len(shares)
		}
	}

	return p
}

func isNear(a, b float64) bool { return math.Abs(a-b) <= 0.005*math.Abs(b) }

func significantDigits(value float64) int {
	mantissa, _, _ := strings.Cut(strconv.FormatFloat(math.Abs(value), 'e', 9, 64), "e")
	return len(strings.TrimRight(strings.Replace(mantissa, ".", "", 1), "0"))
}

// groups has the sums of the rows between one total and the next, so that a total of subtotals can be proved too.
type groups struct {
	open   []sum
	closed [][]sum
}

// bestComparison compares the values with the open group, and then with ever more of those before it.
func (g *groups) bestComparison(values []float64, labelled bool) sumComparison {
	best := compare(values, g.open, labelled)
	if len(g.closed) == 0 {
		return best
	}

	wider := slices.Clone(g.open)
	for count := 1; count <= len(g.closed) && (best.matches == 0 || best.misses > 0); count++ {
		joinAll(wider, g.closed[len(g.closed)-count])
		p := compare(values, wider, labelled)
		p.groups = count
		if p.matches > best.matches {
			best = p
		}
		best.nearest = min(best.nearest, p.nearest)
	}

	return best
}

// close ends the open group at a total, which also covers so many of the closed ones.
func (g *groups) close(covered int) {
	const most = 256
	kept := len(g.closed) - covered
	for _, earlier := range g.closed[kept:] {
		joinAll(g.open, earlier)
	}
	g.closed = append(g.closed[:kept], g.open)
	g.open = make([]sum, len(g.open))
	if len(g.closed) > most {
		joinAll(g.closed[1], g.closed[0])
		g.closed = g.closed[1:]
	}
}

func joinAll(sums, earlier []sum) {
	for i := range sums {
		sums[i].join(earlier[i])
	}
}
