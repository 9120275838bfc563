package main

import (
	"bufio"

	"samovar"
)

func init() {
	samovar.RegisterWriter("my-plugin-output", "Writes one field to a text file, a line for each row.", newLineWriter)
}

type writerConfig struct {
	Path  samovar.WritePath `json:"path" doc:"The file to write."`
	Field string            `json:"field" doc:"The field to write."`
}

func newLineWriter(config writerConfig, plan *samovar.Plan) (samovar.Writer, error) {
	field := samovar.Read(plan, samovar.String, config.Field, "/field")
	var lines *bufio.Writer
	return samovar.Writer{
		Start: func() error {
			file, err := samovar.Create(config.Path)
			lines = bufio.NewWriterSize(file, 64<<10)
			return err
		},
		Row: func(row samovar.Row) error {
			text, _ := field.Get(row)
			_, err := lines.WriteString(text + "\n")
			return err
		},
		Flush: func(bool) error { return lines.Flush() },
	}, nil
}
