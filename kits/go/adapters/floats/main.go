// A state of many floats, of which a step changes one.
package main

import (
	"strconv"
	"strings"

	"twinstep"
)

type floats struct {
	frame   int
	heights []float64
}

func (f *floats) Load(program string) error {
	count, err := strconv.Atoi(strings.TrimSpace(program))
	f.heights = make([]float64, count)
	return err
}

func (f *floats) Reset(int) {
	f.frame = 0
	for index := range f.heights {
		f.heights[index] = 0.5
	}
}

func (f *floats) Choose(mask int) {
	f.heights[f.frame%len(f.heights)] += float64(mask) / 10
	f.frame++
}

func (f *floats) Observe() twinstep.Observation { return twinstep.Observation{Vars: f} }

func main() {
	twinstep.ServeButtons(&floats{}, twinstep.Engine{Name: "go", Family: "floats/1"}, "left", "right")
}
