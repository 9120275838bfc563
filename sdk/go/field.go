package samovar

import (
	"encoding/json"

	"samovar/internal/abi"
)

// Kind is the type of a field's values.
type Kind uint8

// The kinds of field.
const (
	KindString Kind = iota
	KindNumber
	KindInteger
	KindBigNumber
	KindDate
	KindTimestamp
	KindBoolean
	KindBinary
)

// String is the kind's name in a pipeline.
func (k Kind) String() string {
	return [...]string{"string", "number", "integer", "bignumber", "date", "timestamp", "boolean", "binary"}[k]
}

// Field is a named, typed column, and how it is spelled as text.
type Field struct {
	// Name is matched without regard to case.
	Name string `json:"-"`
	Kind Kind   `json:"-"`
	// Format is a Java mask, such as #,##0.00 or dd/MM/yyyy.
	Format string `json:"format,omitempty"`
	// Length is the most digits in a bignumber, or characters in a string. Zero is no limit.
	Length int `json:"length,omitempty"`
	// Precision is the digits after a bignumber's point. Nil is any number.
	Precision *int   `json:"precision,omitempty"`
	Currency  string `json:"currency,omitempty"`
	Decimal   string `json:"decimal,omitempty"`
	Grouping  string `json:"grouping,omitempty"`
	// Zone makes a timestamp an instant, shown in this zone: Europe/Paris, UTC or +08:00.
	Zone string `json:"zone,omitempty"`
}

func (f Field) lower() abi.Field {
	meta, _ := json.Marshal(f) // Strings and integers cannot fail.
	return abi.Field{Name: f.Name, Kind: uint8(f.Kind), Meta: string(meta)}
}
