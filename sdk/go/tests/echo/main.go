// The steps that tests/suite/languages/echo.yaml expects, which use all of the SDK.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"samovar"
	"samovar/web"
)

func main() {}

func init() {
	// Collect almost all the time, so that a cycle is under way whenever the host allocates.
	debug.SetGCPercent(1)
	samovar.RegisterTransform("echo", "Reads and sets every field.", echo)
	samovar.RegisterTransform("echo-reverse", "Emits a field's values backwards.", reverse)
	samovar.RegisterTransform("echo-fit", "Sets values that may not fit.", fit)
	samovar.RegisterTransform("echo-reach", "Uses all that the host offers.", reach)
	samovar.RegisterTransform("echo-crash", "Has a bug.", crash)
}

func echo(config struct {
	Times int      `default:"1"`
	Drop  []string `json:"drop,omitempty"`
}, plan *samovar.Plan) (samovar.Transform, error) {
	var inputs []*samovar.Input[any]
	var outputs []*samovar.Output[any]
	for _, name := range config.Drop {
		plan.Drop(name, "/drop")
	}
	for _, field := range plan.Fields {
		if !slices.Contains(config.Drop, field.Name) {
			inputs = append(inputs, samovar.Read(plan, samovar.Any, field.Name, ""))
			outputs = append(outputs, samovar.AddField(plan, samovar.Any, field))
		}
	}
	return samovar.Transform{Stateless: true, Row: func(row samovar.Row) (err error) {
		for range config.Times {
			for i, input := range inputs {
				value, _ := input.Get(row)
				outputs[i].Set(value)
			}
			err = errors.Join(err, plan.Emit())
		}
		return err
	}}, nil
}

func reverse(config struct{ Field string }, plan *samovar.Plan) (samovar.Transform, error) {
	input := samovar.Read(plan, samovar.String, config.Field, "/field")
	output := samovar.Add(plan, samovar.String, config.Field)
	var held []string
	return samovar.Transform{
		HoldsRows: true,
		Row: func(row samovar.Row) error {
			text, ok := input.Get(row)
			if !ok {
				return samovar.Reject(config.Field, "null cannot be held")
			}
			held = append(held, text)
			return nil
		},
		End: func() (err error) {
			for _, text := range slices.Backward(held) {
				output.Set(text)
				err = errors.Join(err, plan.Emit())
			}
			return err
		},
	}, nil
}

func fit(_ struct{}, plan *samovar.Plan) (samovar.Transform, error) {
	precision := 2
	decimalIn := samovar.Read(plan, samovar.String, "decimal", "")
	decimal := samovar.AddField(plan, samovar.BigNumber, samovar.Field{Name: "decimal", Length: 5, Precision: &precision})
	textIn := samovar.Read(plan, samovar.Binary, "text", "")
	text := samovar.AddField(plan, samovar.String, samovar.Field{Name: "text", Length: 2})
	dayIn, day := samovar.Read(plan, samovar.Integer, "day", ""), samovar.Add(plan, samovar.Date, "day")
	return samovar.Transform{Row: func(row samovar.Row) error {
		if value, ok := decimalIn.Get(row); ok {
			decimal.Set("replaced")
			decimal.Set(samovar.Decimal(value))
		}
		if value, ok := textIn.Get(row); ok {
			text.Set(string(value))
		}
		if value, ok := dayIn.Get(row); ok {
			day.Set(time.Date(1970, 1, 1+int(value), 0, 0, 0, 0, time.FixedZone("", 8*60*60)))
		}
		return plan.Emit()
	}}, nil
}

type reachConfig struct {
	Read  samovar.ReadPath
	Write samovar.WritePath
	URL   samovar.URL
	Port  uint16
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func reach(config reachConfig, plan *samovar.Plan) (samovar.Transform, error) {
	return samovar.Transform{Row: func(samovar.Row) error { return nil }, End: func() error {
		report, err := samovar.Append(config.Write)
		if err != nil {
			return err
		}
		for _, path := range must(samovar.Glob(config.Read)) {
			must(io.Copy(report, must(samovar.Open(path))))
		}

		region, _, err := samovar.Variable("REGION")
		if err != nil {
			return err
		}
		fmt.Fprintln(report, region)
		askTogether(config.Read)

		scratch, big := must(samovar.Scratch()), bytes.Repeat([]byte("0123456789"), 1<<20)
		must(scratch.Write(big))
		size, _ := scratch.Size()
		back := make([]byte, size)
		must(scratch.ReadAt(back, 0))
		fmt.Fprintln(report, size, bytes.Equal(back, big))

		request := must(http.NewRequest("POST", string(config.URL), strings.NewReader("ping")))
		request.Header.Set("x-region", region)
		response := must(web.Client.Do(request))
		fmt.Fprintln(report, response.StatusCode, response.Header.Get("content-length"), string(must(io.ReadAll(response.Body))))

		socket := must(samovar.Dial("127.0.0.1", config.Port))
		fmt.Fprint(socket, "GET /raw HTTP/1.1\r\nconnection: close\r\n\r\n")
		must(io.Copy(report, socket))

		samovar.Logf(samovar.LevelWarn, "reached %s", region)
		return errors.Join(scratch.Close(), response.Body.Close(), socket.Close(), report.Close())
	}}, nil
}

// askTogether calls the host from goroutines that the collector switches between.
func askTogether(pattern samovar.ReadPath) {
	paths := must(samovar.Glob(pattern))
	var group sync.WaitGroup
	for i := range 8 {
		group.Add(1)
		go func() {
			defer group.Done()
			path := paths[i%len(paths)]
			for range 500 {
				if file := must(samovar.Open(path)); must(io.ReadAll(file))[0] != path[0] || file.Close() != nil {
					panic("got another goroutine's file")
				}
			}
		}()
	}
	group.Wait()
}

func crash(_ struct{}, _ *samovar.Plan) (samovar.Transform, error) {
	var counts map[string]int
	return samovar.Transform{Row: func(samovar.Row) error {
		counts["rows"]++
		return nil
	}}, nil
}
