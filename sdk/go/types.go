package samovar

import (
	"fmt"
	"time"
	"unicode/utf8"

	"samovar/internal/abi"
)

// Type pairs a kind of field with the Go type of its values.
type Type[T any] struct {
	kind    Kind
	dynamic bool
	decode  decoder[T]
	encode  encoder[T]
}

// A decoder fills values from a whole column.
type decoder[T any] func(values []T, column *abi.Column, field *Field)

// An encoder adds one value to a column, or refuses it.
type encoder[T any] func(b *builder, value T) error

// The types that [Read] and [Add] take.
var (
	// String is valid UTF-8.
	String    = Type[string]{kind: KindString, decode: decodeText[string], encode: encodeString}
	Number    = Type[float64]{kind: KindNumber, decode: decodeNumbers, encode: encodeNumber}
	Integer   = Type[int64]{kind: KindInteger, decode: decodeIntegers, encode: encodeInteger}
	BigNumber = Type[Decimal]{kind: KindBigNumber, decode: decodeDecimals, encode: encodeDecimal}
	// Date is read as midnight UTC, and set from midnight in any location.
	Date = Type[time.Time]{kind: KindDate, decode: decodeDates, encode: encodeDate}
	// Timestamp has whole microseconds, and is read in UTC. A field with a zone
	// holds instants; one without holds what the value's clock shows.
	Timestamp = Type[time.Time]{kind: KindTimestamp, decode: decodeTimestamps, encode: encodeTimestamp}
	Boolean   = Type[bool]{kind: KindBoolean, decode: decodeBooleans, encode: encodeBoolean}
	Binary    = Type[[]byte]{kind: KindBinary, decode: decodeBinaries, encode: encodeBinary}
	// Any is for fields whose kind is known only when the step runs. A value
	// has the Go type of its kind, or is nil for null.
	Any = Type[any]{dynamic: true, decode: decodeAny, encode: encodeAny}
)

const secondsPerDay = 24 * 60 * 60

func decodeText[T ~string](values []T, column *abi.Column, _ *Field) {
	text, offsets := T(column.Text()), column.Offsets
	for i := range values {
		values[i] = text[offsets[i]:offsets[i+1]]
	}
}

func encodeString(b *builder, text string) error {
	if !utf8.ValidString(text) {
		return Reject(b.field.Name, "%.60q is not valid UTF-8", text)
	}
	if most := b.field.Length; most > 0 && len(text) > most && utf8.RuneCountInString(text) > most {
		return overflow(b.field.Name, "%.60q is over %d characters long; raise `length`", text, most)
	}
	pushSpan(b, text)
	return nil
}

func decodeNumbers(values []float64, column *abi.Column, _ *Field) { copy(values, column.Floats) }

func encodeNumber(b *builder, number float64) error {
	b.Floats = append(b.Floats, number)
	return nil
}

func decodeIntegers(values []int64, column *abi.Column, _ *Field) { copy(values, column.Ints) }

func encodeInteger(b *builder, integer int64) error {
	b.Ints = append(b.Ints, integer)
	return nil
}

func decodeDates(values []time.Time, column *abi.Column, _ *Field) {
	for i, days := range column.Ints {
		values[i] = time.Unix(days*secondsPerDay, 0).UTC()
	}
}

func encodeDate(b *builder, date time.Time) error {
	wall := wallClock(date)
	if wall.Unix()%secondsPerDay != 0 || wall.Nanosecond() != 0 {
		return Reject(b.field.Name, "%v has a time of day, which a date cannot hold", date)
	}
	return encodeTime(b, wall, wall.Unix()/secondsPerDay)
}

func decodeTimestamps(values []time.Time, column *abi.Column, _ *Field) {
	for i, micros := range column.Ints {
		values[i] = time.UnixMicro(micros).UTC()
	}
}

func encodeTimestamp(b *builder, moment time.Time) error {
	if moment.Nanosecond()%1000 != 0 {
		return Reject(b.field.Name, "%v is finer than a timestamp; Truncate it to time.Microsecond", moment)
	}
	if b.field.Zone == "" {
		moment = wallClock(moment)
	}
	return encodeTime(b, moment.UTC(), moment.UnixMicro())
}

// wallClock is the time in UTC whose clock shows the same as moment's.
func wallClock(moment time.Time) time.Time {
	_, offset := moment.Zone()
	return moment.Add(time.Duration(offset) * time.Second).UTC()
}

func encodeTime(b *builder, moment time.Time, encoded int64) error {
	if year := moment.Year(); year < 1 || year > 9999 {
		return overflow(b.field.Name, "%v is outside years 1 to 9999", moment)
	}
	return encodeInteger(b, encoded)
}

func decodeBooleans(values []bool, column *abi.Column, _ *Field) {
	for i := range values {
		values[i] = bit(column.Data, i)
	}
}

func encodeBoolean(b *builder, value bool) error {
	b.Data = append(b.Data, 0)
	if value {
		b.Data[len(b.Data)-1] = 1
	}
	return nil
}

func decodeBinaries(values [][]byte, column *abi.Column, _ *Field) {
	for i := range values {
		start, end := column.Offsets[i], column.Offsets[i+1]
		values[i] = column.Data[start:end:end]
	}
}

func encodeBinary(b *builder, data []byte) error {
	pushSpan(b, data)
	return nil
}

// erased holds each kind's type, for values whose Go type is not known.
var erased = [...]interface {
	decodeAny([]any, *abi.Column, *Field)
	encodeAny(*builder, any) error
}{&String, &Number, &Integer, &BigNumber, &Date, &Timestamp, &Boolean, &Binary}

func decodeAny(values []any, column *abi.Column, field *Field) {
	erased[field.Kind].decodeAny(values, column, field)
}

func encodeAny(b *builder, value any) error {
	if value == nil {
		b.set = false
		return nil
	}
	return erased[b.field.Kind].encodeAny(b, value)
}

func (t *Type[T]) decodeAny(values []any, column *abi.Column, field *Field) {
	typed := make([]T, len(values))
	t.decode(typed, column, field)
	for i, value := range typed {
		values[i] = value
	}
}

func (t *Type[T]) encodeAny(b *builder, value any) error {
	typed, ok := value.(T)
	if !ok {
		message := fmt.Sprintf("a field of type %s takes a Go %T, not %T", t.kind, typed, value)
		return &Error{Fault: FaultRow, Code: "wrong-type", At: b.field.Name, Message: message}
	}
	return t.encode(b, typed)
}
