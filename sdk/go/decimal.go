package samovar

import (
	"strconv"
	"strings"

	"samovar/internal/abi"
)

// Decimal is an exact number of any size, as plain text such as -12.50. For
// arithmetic, hand it to big.Rat's SetString or to any decimal package.
type Decimal string

func decodeDecimals(values []Decimal, column *abi.Column, field *Field) {
	if column.Layout == abi.Spans {
		decodeText(values, column, field)
		return
	}
	for i, scaled := range column.Ints {
		values[i] = scaledDecimal(scaled, *field.Precision)
	}
}

func scaledDecimal(scaled int64, precision int) Decimal {
	digits, negative := strings.CutPrefix(strconv.FormatInt(scaled, 10), "-")
	digits = strings.Repeat("0", max(0, precision-len(digits))) + digits
	point := len(digits) - precision
	return Decimal(spell(negative, digits[:point], digits[point:]))
}

func encodeDecimal(b *builder, decimal Decimal) error {
	field := &b.field
	digits, negative := strings.CutPrefix(string(decimal), "-")
	whole, fraction, hasPoint := strings.Cut(digits, ".")
	if !isDigits(whole) || hasPoint && !isDigits(fraction) {
		return Reject(field.Name, "%.60q is not a plain decimal such as -12.50", decimal)
	}
	whole = strings.TrimLeft(whole, "0")
	room := field.Length
	if field.Precision != nil {
		precision := *field.Precision
		if fraction = strings.TrimRight(fraction, "0"); len(fraction) > precision {
			return overflow(field.Name, "%s has more than %d digits after the point; raise `precision`", decimal, precision)
		}
		fraction += strings.Repeat("0", precision-len(fraction))
		room -= precision
	}
	if field.Length > 0 && len(whole) > max(room, 0) {
		return overflow(field.Name, "%s has more than %d digits before the point; raise `length`", decimal, room)
	}
	isZero := whole == "" && strings.Trim(fraction, "0") == ""
	pushSpan(b, spell(negative && !isZero, whole, fraction))
	return nil
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func spell(negative bool, whole, fraction string) string {
	sign, point := "", ""
	if negative {
		sign = "-"
	}
	if whole == "" {
		whole = "0"
	}
	if fraction != "" {
		point = "."
	}
	return sign + whole + point + fraction
}
