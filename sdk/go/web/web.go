// Package web gives net/http a way out of the sandbox, to the hosts that the
// step was granted. It stands apart because net/http makes a plugin much larger.
package web

import (
	"cmp"
	"fmt"
	"io"
	"net/http"

	"samovar/internal/abi"
)

// Client sends requests through the host, which does TLS and follows redirects.
var Client = &http.Client{Transport: Transport{}}

// Transport is the [http.RoundTripper] of [Client].
type Transport struct{}

// RoundTrip sends the whole request, and returns a response whose body is read as it arrives.
func (Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	var sent []byte
	if request.Body != nil {
		defer request.Body.Close()
		var err error
		if sent, err = io.ReadAll(request.Body); err != nil {
			return nil, err
		}
	}
	var headers []abi.Header
	for name, values := range request.Header {
		for _, value := range values {
			headers = append(headers, abi.Header{Name: name, Value: value})
		}
	}
	exchange, err := abi.ExchangeStart(cmp.Or(request.Method, http.MethodGet), request.URL.String(), headers, sent)
	if err != nil {
		return nil, err
	}
	head, err := abi.ExchangeHead(exchange)
	if err != nil {
		abi.ExchangeDrop(exchange)
		return nil, err
	}
	status := int(head.Status)
	response := &http.Response{
		Status: fmt.Sprintf("%d %s", status, http.StatusText(status)), StatusCode: status,
		Header: http.Header{}, Body: &body{exchange: exchange}, ContentLength: -1, Request: request,
	}
	for _, header := range head.Headers {
		response.Header.Add(header.Name, header.Value)
	}
	return response, nil
}

type body struct {
	exchange uint32
	closed   bool
}

func (b *body) Read(buffer []byte) (int, error) {
	if b.closed {
		return 0, http.ErrBodyReadAfterClose
	}
	return abi.ExchangeRead(b.exchange, buffer)
}

func (b *body) Close() error {
	if !b.closed {
		abi.ExchangeDrop(b.exchange)
	}
	b.closed = true
	return nil
}
