// An assembly file lets the imports go without bodies, so that editors and
// `go vet` can check a plugin on any platform.
