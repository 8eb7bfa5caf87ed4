package webpage

// Plot sets rates on one axis.
type Plot struct {
	Title  string
	Points []Point
}

// Point is a rate and its interval, from 0 to 1.
type Point struct {
	// Tag is the library's letter or number.
	Tag, Label       string
	Value, Low, High float64
	// Text says the same in words.
	Text string
	// Empty marks a rate of no runs, which is not drawn.
	Empty bool
}

// Matrix is a table of every library against every other.
type Matrix struct {
	Tags  []string
	Cells [][]Cell
}

// Cell counts what changes from its row's library to its column's.
type Cell struct {
	Fixed, Regressed int
	Empty            bool
}

// Ticks returns the percentages on the axis, the last of which is past every interval.
func (p Plot) Ticks() []int {
	highest := 0.0
	for _, point := range p.Points {
		if !point.Empty {
			highest = max(highest, point.High)
		}
	}
	step := 25
	for _, smaller := range []int{20, 15, 10, 5, 2, 1} {
		if 100*highest <= float64(4*smaller) {
			step = smaller
		}
	}
	return []int{0, step, 2 * step, 3 * step, 4 * step}
}

// X returns where a rate falls, as a percentage of the axis.
func (p Plot) X(rate float64) float64 { return 100 * 100 * rate / float64(p.Ticks()[4]) }
