package twinstep

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

var (
	unmarshalerType     = reflect.TypeFor[json.Unmarshaler]()
	textUnmarshalerType = reflect.TypeFor[encoding.TextUnmarshaler]()
)

func parseInput[Input any](text string) (input Input) {
	readInput(text, &input)
	return input
}

// readInput panics unless the whole input fits the value that into points to. Left to itself,
// encoding/json drops what it cannot place, and a bug behind that part would never be reached.
func readInput(text string, into any) {
	var given any
	err := decodeStrictly(text, &given)
	check := inputCheck{}
	if err == nil {
		given, err = check.value(given, reflect.TypeOf(into).Elem(), "input")
	}
	if err == nil && check.rounded {
		err = decodeStrictly(string(encode(given)), into)
	} else if err == nil {
		err = decodeStrictly(text, into)
	}
	if err != nil {
		panic(fmt.Errorf("cannot read the input %.200s: %w", text, err))
	}
}

func decodeStrictly(text string, into any) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// inputCheck finds the losses that even a strict decoder allows.
type inputCheck struct {
	rounded bool // Whether a number has been rounded for a float32.
}

func (c *inputCheck) value(given any, kind reflect.Type, name string) (_ any, err error) {
	if given == nil && slices.Contains(nilKinds, kind.Kind()) {
		return nil, nil
	}
	for kind.Kind() == reflect.Pointer {
		kind = kind.Elem()
	}
	if reflect.PointerTo(kind).Implements(unmarshalerType) {
		return given, nil
	}
	switch given := given.(type) {
	case nil:
		return nil, fmt.Errorf("%s is null, which %s cannot hold; use a pointer", name, kind)
	case json.Number:
		// A number is a 64-bit float. Rounding its digits straight to 32 bits may give other bits.
		if kind.Kind() != reflect.Float32 {
			break
		}
		if wide, err := given.Float64(); err == nil && math.Abs(wide) <= math.MaxFloat32 {
			c.rounded = true
			return json.Number(strconv.FormatFloat(float64(float32(wide)), 'e', -1, 64)), nil
		}
	case []any:
		err = c.list(given, kind, name)
	case map[string]any:
		err = c.object(given, kind, name)
	}
	return given, err
}

var nilKinds = []reflect.Kind{reflect.Pointer, reflect.Interface, reflect.Slice, reflect.Map}

func (c *inputCheck) list(given []any, kind reflect.Type, name string) (err error) {
	if kind.Kind() == reflect.Array && kind.Len() != len(given) {
		return fmt.Errorf("%s has %d elements, which do not fit %s", name, len(given), kind)
	}
	if kind.Kind() == reflect.Array || kind.Kind() == reflect.Slice {
		for i := 0; i < len(given) && err == nil; i++ {
			given[i], err = c.value(given[i], kind.Elem(), name+"["+strconv.Itoa(i)+"]")
		}
	}
	return err
}

func (c *inputCheck) object(given map[string]any, kind reflect.Type, name string) (err error) {
	if kind.Kind() != reflect.Struct && kind.Kind() != reflect.Map {
		return nil
	}
	keys := make([]string, 0, len(given))
	for key := range given {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	taken := map[string]string{}
	for _, key := range keys {
		place, memberType := placeOf(key, kind)
		if memberType == nil {
			return fmt.Errorf("%s has no exported field for %s.%s; give one the tag `json:%q`", kind, name, key, key)
		}
		if earlier, twice := taken[place]; twice {
			return fmt.Errorf("%[1]s.%s and %[1]s.%[3]s go to one place in %s", name, earlier, key, kind)
		}
		taken[place] = key
		if given[key], err = c.value(given[key], memberType, name+"."+key); err != nil {
			return err
		}
	}
	return nil
}

// placeOf gives the field or key that encoding/json puts a member in, and its type, or else nil.
func placeOf(key string, kind reflect.Type) (string, reflect.Type) {
	if kind.Kind() == reflect.Map {
		isText := kind.Key().Kind() == reflect.String || reflect.PointerTo(kind.Key()).Implements(textUnmarshalerType)
		if number, err := strconv.ParseInt(key, 10, 64); err == nil && !isText {
			key = strconv.FormatInt(number, 10)
		}
		return key, kind.Elem()
	}
	fields := jsonFields(kind)
	for _, matches := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		for _, field := range fields {
			if matches(field.Name, key) {
				return field.Name, field.Type
			}
		}
	}
	return "", nil
}

// jsonFields lists the fields that encoding/json fills, by their names in JSON, the outermost first.
func jsonFields(kind reflect.Type) (fields []reflect.StructField) {
	for owners, next := []reflect.Type{kind}, 0; next < len(owners); next++ {
		for index := range owners[next].NumField() {
			field := owners[next].Field(index)
			tag, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			inner := field.Type
			if inner.Kind() == reflect.Pointer {
				inner = inner.Elem()
			}
			embedded := field.Anonymous && inner.Kind() == reflect.Struct
			switch {
			case field.Tag.Get("json") == "-":
			case embedded && tag == "":
				if !slices.Contains(owners, inner) {
					owners = append(owners, inner)
				}
			case embedded || field.IsExported():
				field.Name = cmp.Or(tag, field.Name)
				fields = append(fields, field)
			}
		}
	}
	return fields
}
