package main

import (
	"bufio"
	"cmp"
	"io"
	"math"

	"samovar"
)

func init() {
	samovar.RegisterReader("my-plugin-input", "Reads a text file, a row for each line.", newLineReader)
}

type readerConfig struct {
	Path samovar.ReadPath `json:"path" doc:"The file to read."`
}

func newLineReader(config readerConfig, plan *samovar.Plan) (samovar.Reader, error) {
	number := samovar.Add(plan, samovar.Integer, "number")
	line := samovar.Add(plan, samovar.String, "line")
	var lines *bufio.Scanner
	var count int64
	return samovar.Reader{
		Start: func() error {
			file, err := samovar.Open(config.Path)
			lines = bufio.NewScanner(file)
			lines.Buffer(make([]byte, 64<<10), math.MaxInt32)
			return err
		},
		Next: func() error {
			if !lines.Scan() {
				return cmp.Or(lines.Err(), io.EOF)
			}
			count++
			text := lines.Text()
			number.Set(count)
			line.Set(text)
			return samovar.WithSource(plan.Emit(), string(config.Path), count, text)
		},
	}, nil
}
