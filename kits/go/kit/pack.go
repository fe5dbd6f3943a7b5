package twinstep

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"
)

const (
	maxDepth    = 200
	wideInteger = 0
)

var (
	bigIntType   = reflect.TypeFor[big.Int]()
	numberType   = reflect.TypeFor[json.Number]()
	littleEndian = binary.NativeEndian.Uint16([]byte{1, 0}) == 1
	errTooDeep   = fmt.Errorf(" contains itself, or is nested more than %d deep", maxDepth)
)

// packer writes values as MessagePack. An error's text follows the name of the value, so each list
// and map that it passes through puts its own part of that name in front.
type packer struct {
	bytes  []byte
	fields map[reflect.Type][]field
}

type field struct {
	name  string
	index int
}

// pack gives bytes that are good until the next call.
func (p *packer) pack(value any) ([]byte, error) {
	p.bytes = p.bytes[:0]
	err := p.value(reflect.ValueOf(value), 0)
	return p.bytes, err
}

func (p *packer) packVars(vars any) []byte {
	if vars == nil {
		vars = struct{}{}
	}
	packed, err := p.pack(vars)
	if err != nil {
		panic("vars" + err.Error())
	}
	if head := packed[0]; head&0xf0 != 0x80 && head != 0xde && head != 0xdf {
		panic(fmt.Sprintf("Vars must be a struct or a map, not this %T", vars))
	}
	return packed
}

func (p *packer) value(v reflect.Value, depth int) error {
	for hops := 0; v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface; hops++ {
		if hops > maxDepth {
			return errTooDeep
		}
		v = v.Elem()
	}
	switch kind := v.Kind(); {
	case kind == reflect.Invalid:
		p.bytes = append(p.bytes, 0xc0)
	case kind == reflect.Bool && v.Bool():
		p.bytes = append(p.bytes, 0xc3)
	case kind == reflect.Bool:
		p.bytes = append(p.bytes, 0xc2)
	case v.CanInt():
		p.signed(v.Int())
	case v.CanUint() && kind != reflect.Uintptr:
		p.unsigned(v.Uint())
	case v.CanFloat():
		p.float(v.Float())
	case v.Type() == numberType:
		return p.number(v.String())
	case kind == reflect.String:
		return p.text(v.String())
	case v.Type() == bigIntType:
		if !v.CanAddr() {
			return errors.New(" is a big.Int; report a pointer to it")
		}
		// Interface would refuse a field that is not exported.
		p.wide((*big.Int)(v.Addr().UnsafePointer()))
	case depth >= maxDepth:
		return errTooDeep
	case kind == reflect.Slice || kind == reflect.Array:
		return p.list(v, depth+1)
	case kind == reflect.Map:
		return p.mapping(v, depth+1)
	case kind == reflect.Struct:
		return p.structure(v, depth+1)
	default:
		return fmt.Errorf(" has the type %s, which cannot be reported", v.Type())
	}
	return nil
}

func (p *packer) list(v reflect.Value, depth int) error {
	element := v.Type().Elem()
	if code := arrayType(element); code != 0 && v.Kind() == reflect.Slice && littleEndian {
		p.extension(code, unsafe.Slice((*byte)(v.UnsafePointer()), v.Len()*int(element.Size())))
		return nil
	}
	p.length(0x90, 0xdc, v.Len())
	for index := range v.Len() {
		if err := p.value(v.Index(index), depth); err != nil {
			return fmt.Errorf("[%d]%w", index, err)
		}
	}
	return nil
}

// arrayType gives the ext type for an array of such elements, or 0.
func arrayType(element reflect.Type) byte {
	power := byte(bits.TrailingZeros(uint(element.Size())))
	switch kind := element.Kind(); {
	case reflect.Int <= kind && kind <= reflect.Int64:
		return 1 + 2*power
	case reflect.Uint <= kind && kind <= reflect.Uint64:
		return 2 + 2*power
	case kind == reflect.Float32 || kind == reflect.Float64:
		return 7 + power
	}
	return 0
}

// mapping sorts the keys, so that equal maps give equal bytes.
func (p *packer) mapping(v reflect.Value, depth int) error {
	type entry struct {
		name  string
		value reflect.Value
	}
	entries := make([]entry, 0, v.Len())
	for each := v.MapRange(); each.Next(); {
		var name string
		switch key := each.Key(); {
		case key.Kind() == reflect.String:
			name = key.String()
		case key.CanInt():
			name = strconv.FormatInt(key.Int(), 10)
		case key.CanUint():
			name = strconv.FormatUint(key.Uint(), 10)
		default:
			return fmt.Errorf(" has keys of the type %s; use strings or integers", key.Type())
		}
		entries = append(entries, entry{name, each.Value()})
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.name, b.name) })
	p.length(0x80, 0xde, len(entries))
	for _, each := range entries {
		if err := p.member(each.name, each.value, depth); err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) structure(v reflect.Value, depth int) error {
	fields, err := p.fieldsOf(v.Type())
	if err != nil {
		return err
	}
	p.length(0x80, 0xde, len(fields))
	for _, each := range fields {
		if err := p.member(each.name, v.Field(each.index), depth); err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) fieldsOf(kind reflect.Type) ([]field, error) {
	fields, known := p.fields[kind]
	if known {
		return fields, nil
	}
	for index := range kind.NumField() {
		name := cmp.Or(kind.Field(index).Tag.Get("twinstep"), kind.Field(index).Name)
		if slices.ContainsFunc(fields, func(other field) bool { return other.name == name }) {
			return nil, fmt.Errorf(" has two fields named %s", name)
		}
		if name != "-" && name != "_" {
			fields = append(fields, field{name, index})
		}
	}
	if p.fields == nil {
		p.fields = map[reflect.Type][]field{}
	}
	p.fields[kind] = fields
	return fields, nil
}

func (p *packer) member(name string, v reflect.Value, depth int) error {
	err := p.text(name)
	if err == nil {
		err = p.value(v, depth)
	}
	if err != nil {
		return fmt.Errorf(".%s%w", name, err)
	}
	return nil
}

func (p *packer) number(text string) error {
	if whole, ok := new(big.Int).SetString(text, 10); ok {
		p.wide(whole)
		return nil
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || !strings.ContainsAny(text, ".eE") {
		return fmt.Errorf(" is %q, which is not a number", text)
	}
	p.float(value)
	return nil
}

func (p *packer) wide(value *big.Int) {
	switch {
	case value.IsInt64():
		p.signed(value.Int64())
	case value.IsUint64():
		p.unsigned(value.Uint64())
	default:
		p.extension(wideInteger, value.Append(nil, 10))
	}
}

func (p *packer) signed(value int64) {
	switch {
	case value >= 0:
		p.unsigned(uint64(value))
	case value >= -32:
		p.bytes = append(p.bytes, byte(value))
	default:
		p.sized(0xd0, uint64(value), uint64(^value)<<1)
	}
}

func (p *packer) unsigned(value uint64) {
	if value < 128 {
		p.bytes = append(p.bytes, byte(value))
	} else {
		p.sized(0xcc, value, value)
	}
}

func (p *packer) float(value float64) {
	p.bytes = binary.BigEndian.AppendUint64(append(p.bytes, 0xcb), math.Float64bits(value))
}

func (p *packer) text(value string) error {
	if !utf8.ValidString(value) {
		return errors.New(" is not UTF-8; report it as a []byte")
	}
	if size := uint64(len(value)); size < 32 {
		p.bytes = append(p.bytes, 0xa0+byte(size))
	} else {
		p.sized(0xd9, size, size)
	}
	p.bytes = append(p.bytes, value...)
	return nil
}

func (p *packer) extension(code byte, data []byte) {
	if fixed := slices.Index([]int{1, 2, 4, 8, 16}, len(data)); fixed >= 0 {
		p.bytes = append(p.bytes, 0xd4+byte(fixed))
	} else {
		p.sized(0xc7, uint64(len(data)), uint64(len(data)))
	}
	p.bytes = append(append(p.bytes, code), data...)
}

// length writes the header of a list or map, which has no form for 8 bits.
func (p *packer) length(short, long byte, count int) {
	if count < 16 {
		p.bytes = append(p.bytes, short+byte(count))
	} else {
		p.sized(long-1, uint64(count), max(uint64(count), 256))
	}
}

// sized writes the value in as few of 1, 2, 4 or 8 bytes as would hold the span. The code is that
// for 1 byte, and the other three follow it.
func (p *packer) sized(code byte, value, span uint64) {
	size := 1
	for ; size < 8 && span>>(8*size) != 0; size *= 2 {
		code++
	}
	p.bytes = append(p.bytes, code)
	for shift := 8 * (size - 1); shift >= 0; shift -= 8 {
		p.bytes = append(p.bytes, byte(value>>shift))
	}
}
