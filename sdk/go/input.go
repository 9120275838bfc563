package samovar

import (
	"slices"

	"samovar/internal/abi"
)

// Row is the row in hand. It is good only during the call that it is given to,
// but the values got from it may be kept.
type Row struct{ index int }

// Input is a field that the step reads. See [Read].
type Input[T any] struct {
	Field Field

	decode   decoder[T]
	values   []T
	validity []byte
}

// Get returns the row's value, or for null the zero value and false.
func (in *Input[T]) Get(row Row) (value T, ok bool) {
	if in.validity == nil || bit(in.validity, row.index) {
		return in.values[row.index], true
	}
	return value, false
}

type loader interface {
	load(column *abi.Column, rows int)
}

func (in *Input[T]) load(column *abi.Column, rows int) {
	in.values, in.validity = slices.Grow(in.values[:0], rows)[:rows], column.Validity
	in.decode(in.values, column, &in.Field)
}

func bit(bits []byte, index int) bool { return bits[index>>3]>>(index&7)&1 == 1 }
