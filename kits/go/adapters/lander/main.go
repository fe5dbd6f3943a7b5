// The game of examples/lander.
package main

import (
	"strconv"
	"strings"

	"twinstep"
)

type ship struct {
	rng, fuel    int64
	x, y, vx, vy float64
}

func (s *ship) fly(mask int) {
	s.rng = s.rng * 48271 % 2147483647
	s.vx += float64(twinstep.Mark("wind", s.rng%21-10)) / 1000
	s.vy -= 0.05
	if mask != 0 && s.fuel > 0 {
		s.fuel--
		if mask&1 != 0 {
			s.vx -= 0.03
		}
		if mask&2 != 0 {
			s.vx += 0.03
		}
		if mask&4 != 0 {
			s.vy += 0.08
		}
	}
	s.x += s.vx
	s.y += s.vy
}

func (s *ship) ending() string {
	switch {
	case s.y > 0:
		return ""
	case s.vy > -1:
		return "landed"
	}
	return "crashed"
}

type lander struct {
	fuel int64
	ship ship
}

func (l *lander) Load(program string) (err error) {
	l.fuel, err = strconv.ParseInt(strings.TrimSpace(program), 10, 64)
	return err
}

func (l *lander) Reset(seed int)    { l.ship = ship{rng: int64(seed), fuel: l.fuel, y: 50} }
func (l *lander) Choose(mask int)   { l.ship.fly(mask) }
func (l *lander) Save() any         { return l.ship }
func (l *lander) Restore(saved any) { l.ship = saved.(ship) }

func (l *lander) Observe() twinstep.Observation {
	return twinstep.Observation{Vars: l.ship, Ending: l.ship.ending()}
}

func main() {
	engine := twinstep.Engine{Name: "go", Family: "lander/1"}
	twinstep.ServeButtons(&lander{}, engine, "left", "right", "thrust")
}
