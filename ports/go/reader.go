package main

import (
	"bytes"
	"encoding/json"
	"errors"
)

// A reader walks the lists and objects of valid JSON without checking what it passes over.
// encoding/json checks each byte twice, which for a list of runs costs more than playing them.
type reader struct {
	rest []byte
	err  error
}

// accept passes over white space, and then over b if b is next.
func (r *reader) accept(b byte) bool {
	for len(r.rest) > 0 && r.rest[0] <= ' ' {
		r.rest = r.rest[1:]
	}
	var found bool
	r.rest, found = bytes.CutPrefix(r.rest, []byte{b})
	return found
}

// value passes over one value or key, and gives its text.
func (r *reader) value() []byte {
	text, depth, end := r.rest, 0, 0
	for ; end < len(text); end++ {
		switch text[end] {
		case '"':
			for end++; end < len(text) && text[end] != '"'; end++ {
				if text[end] == '\\' {
					end++
				}
			}
		case '[', '{':
			depth++
		case ']', '}':
			if depth--; depth >= 0 {
				continue
			}
			r.rest = text[end:]
			return text[:end]
		case ',', ':':
			if depth == 0 {
				r.rest = text[end:]
				return text[:end]
			}
		}
	}
	r.rest = nil
	return text
}

// decode reads one value. One of another type is left alone: it can only be an unknown member
// of some other op.
func (r *reader) decode(into any) {
	if err := json.Unmarshal(r.value(), into); err != nil {
		if _, otherType := err.(*json.UnmarshalTypeError); !otherType {
			r.err = err
		}
	}
}

// each calls read at each element between the brackets, or passes over a value of another type.
func (r *reader) each(opening, closing byte, read func()) {
	if !r.accept(opening) {
		r.value()
		return
	}
	for first := true; r.err == nil && !r.accept(closing); first = false {
		if !first && !r.accept(',') {
			r.err = errors.New("a comma or a closing bracket is missing")
			return
		}
		read()
	}
}

// members calls read at the value of each member of an object.
func (r *reader) members(read func(key string)) {
	var key string
	r.each('{', '}', func() {
		r.decode(&key)
		r.accept(':')
		read(key)
	})
}
