package main

import (
	"strings"

	"samovar"
)

func init() {
	samovar.RegisterTransform("my-plugin", "Adds the `domain` of an email address.", newDomain)
}

type domainConfig struct {
	Field string `json:"field" doc:"The field that holds the address."`
}

func newDomain(config domainConfig, plan *samovar.Plan) (samovar.Transform, error) {
	email := samovar.Read(plan, samovar.String, config.Field, "/field")
	domain := samovar.Add(plan, samovar.String, "domain")
	return samovar.Transform{Stateless: true, Row: func(row samovar.Row) error {
		if address, ok := email.Get(row); ok {
			at := strings.LastIndexByte(address, '@')
			if at < 0 {
				return samovar.Reject(email.Field.Name, `"%s" has no @`, address)
			}
			domain.Set(lowerASCII(address[at+1:]))
		}
		return plan.Emit()
	}}, nil
}

func lowerASCII(text string) string {
	var lower []byte
	for i := range len(text) {
		if 'A' <= text[i] && text[i] <= 'Z' {
			if lower == nil {
				lower = []byte(text)
			}
			lower[i] += 'a' - 'A'
		}
	}
	if lower == nil {
		return text
	}
	return string(lower)
}
