# The tag leaves out urfave/cli's man page writer, which only slows the start.
BUILD := CGO_ENABLED=0 go build -trimpath -tags urfave_cli_no_docs

# The race detector needs a C compiler, so it is on wherever there is one.
RACE := $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

LINT_VERSION := v2.15.0
LINT := bin/tools/$(LINT_VERSION)/golangci-lint

.PHONY: build install demo test lint cross conformance bench clean

build:
	$(BUILD) -o bin/skillmoor ./cmd/skillmoor

install:
	CGO_ENABLED=0 go install -trimpath -tags urfave_cli_no_docs ./cmd/skillmoor

demo: build
	go run ./fixtures/demo bin/skillmoor

test:
	go test $(RACE) ./...

lint: $(LINT)
	go vet ./...
	$(LINT) run

$(LINT):
	GOBIN=$(abspath $(dir $@)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

cross:
	GOOS=windows GOARCH=amd64 $(BUILD) -o bin/windows/skillmoor.exe ./cmd/skillmoor
	GOOS=darwin GOARCH=arm64 $(BUILD) -o bin/darwin/skillmoor ./cmd/skillmoor

# It needs Node.js 22 or newer.
conformance: build
	go run ./fixtures/conformance -binary bin/skillmoor -tools bin/conformance $(ARGS)

# docs/performance.md lists the options, as in: make bench ARGS='-small ~/src/skills'
bench: build
	go run ./fixtures/bench -binary bin/skillmoor -peers bin/peers $(ARGS)

clean:
	rm -rf bin
