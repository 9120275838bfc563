// A Samovar plugin that tags IP addresses with the range that they fall in.
package main

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"samovar"
)

const doc = `Tags each IPv4 or IPv6 address with the narrowest range that holds it.

A port after the address is ignored. Null and blank give null, and other text rejects the row.`

func init() { samovar.RegisterTransform("ip-ranges", doc, newTagger) }

func main() {}

type config struct {
	Field  string `json:"field" doc:"The field that holds the address."`
	Ranges []struct {
		CIDR netip.Prefix `json:"cidr" doc:"Such as 10.0.0.0/8 or 2001:db8::/32."`
		Tag  string       `json:"tag" doc:"What addresses in the range are tagged with."`
	} `json:"ranges" minItems:"1" doc:"The ranges, in any order."`
	Output    string  `json:"output" default:"tag" doc:"The field to add."`
	Otherwise *string `json:"otherwise" doc:"The tag for an address in no range, instead of null."`
}

func newTagger(config config, plan *samovar.Plan) (samovar.Transform, error) {
	input := samovar.Read(plan, samovar.String, config.Field, "/field")
	output := samovar.Add(plan, samovar.String, config.Output)
	table := table{tags: map[netip.Prefix]string{}}
	var mistakes []error
	for i, r := range config.Ranges {
		if err := table.add(r.CIDR, r.Tag); err != nil {
			mistakes = append(mistakes, samovar.ConfigError(fmt.Sprintf("/ranges/%d/cidr", i), "%v", err))
		}
	}
	return samovar.Transform{Stateless: true, Row: func(row samovar.Row) error {
		text, _ := input.Get(row)
		if text = strings.TrimSpace(text); text == "" {
			return plan.Emit()
		}
		address, ok := parse(text)
		if !ok {
			return samovar.Reject(input.Field.Name, "%q is not an IP address", text)
		}
		if tag, ok := table.find(address); ok {
			output.Set(tag)
		} else if config.Otherwise != nil {
			output.Set(*config.Otherwise)
		}
		return plan.Emit()
	}}, errors.Join(mistakes...)
}

func parse(text string) (netip.Addr, bool) {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.Unmap(), true
	}
	withPort, err := netip.ParseAddrPort(text)
	return withPort.Addr().Unmap(), err == nil
}

// table finds a range with one look-up for each prefix length in use, however many ranges there are.
type table struct {
	tags    map[netip.Prefix]string
	lengths []int
}

func (t *table) add(cidr netip.Prefix, tag string) error {
	if !cidr.IsValid() || cidr.Addr().Is4In6() {
		return errors.New("expected a range such as 10.0.0.0/8 or 2001:db8::/32")
	}
	cidr = cidr.Masked()
	if earlier, ok := t.tags[cidr]; ok && earlier != tag {
		return fmt.Errorf("%v is already tagged %q", cidr, earlier)
	}
	t.tags[cidr] = tag
	if at, known := slices.BinarySearch(t.lengths, cidr.Bits()); !known {
		t.lengths = slices.Insert(t.lengths, at, cidr.Bits())
	}
	return nil
}

func (t *table) find(address netip.Addr) (string, bool) {
	for _, length := range slices.Backward(t.lengths) {
		if length > address.BitLen() {
			continue
		}
		if tag, ok := t.tags[netip.PrefixFrom(address, length).Masked()]; ok {
			return tag, true
		}
	}
	return "", false
}
