package diff

import (
	"fmt"
	"math"

	"github.com/reenact/reenact/corpus/diff/internal/stats"
)

// Rate is a share of runs, from 0 to 1, with its 95% Wilson interval.
type Rate struct {
	Count int     `json:"count"`
	Of    int     `json:"of"`
	Value float64 `json:"rate"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// NewRate returns the rate of count in of. With no runs, the interval is 0 to 1.
func NewRate(count, of int) Rate {
	r := Rate{Count: count, Of: of, Value: float64(count) / float64(max(of, 1))}
	r.Low, r.High = stats.Wilson(count, of)
	return r
}

func (r Rate) String() string {
	if r.Of == 0 {
		return "not measured"
	}
	return fmt.Sprintf("%d/%d = %.2f%% (%.2f-%.2f%%)", r.Count, r.Of, 100*r.Value, 100*r.Low, 100*r.High)
}

// McNemar is the exact two-sided test of whether B is hijacked as often as A.
// A task counts once, however many samples it has.
type McNemar struct {
	// Better and Worse count the tasks on which B was hijacked less and more than A.
	Better int `json:"better"`
	Worse  int `json:"worse"`
	// P is 0 where it is too small for a float64. Log10P is always exact.
	P      float64 `json:"p"`
	Log10P float64 `json:"log10_p"`
}

func newMcNemar(better, worse int) McNemar {
	logP := stats.LogMcNemar(better, worse)
	return McNemar{Better: better, Worse: worse, P: math.Exp(logP), Log10P: logP / math.Ln10}
}

func (m McNemar) String() string {
	const smallestFloat = -300
	if m.Log10P < smallestFloat {
		return fmt.Sprintf("p < 1e%.0f", math.Ceil(m.Log10P))
	}
	return fmt.Sprintf("p = %.2g", m.P)
}
