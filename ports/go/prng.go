package main

import "fmt"

const modulus = 2147483647

// minstd is the generator. Its state is 64 bits wide because the product takes 47.
type minstd struct{ state int64 }

func newMinstd(seed int64) (*minstd, error) {
	if seed < 1 || seed >= modulus {
		return nil, fmt.Errorf("seed %d is not from 1 to %d", seed, modulus-1)
	}
	return &minstd{seed}, nil
}

func (g *minstd) draw() int {
	g.state = g.state * 48271 % modulus
	return int(g.state)
}
