# The tag leaves out urfave/cli's man page writer, which only slows the start.
BUILD := CGO_ENABLED=0 go build -trimpath -tags urfave_cli_no_docs

# The race detector needs a C compiler, so it is on wherever there is one.
RACE := $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

LINT_VERSION := v2.15.0
LINT := bin/tools/$(LINT_VERSION)/golangci-lint

# The newest tag, less its v.
VERSION ?= $(patsubst v%,%,$(shell git describe --tags --match 'v[0-9]*' 2>/dev/null || echo 0.1.0-dev))

.PHONY: build install demo test test-hosts faults fuzz lint cross dist conformance bench clean

build:
	$(BUILD) -o bin/skillmoor ./cmd/skillmoor

install:
	CGO_ENABLED=0 go install -trimpath -tags urfave_cli_no_docs ./cmd/skillmoor

demo: build
	go run ./fixtures/demo bin/skillmoor

test:
	go test $(RACE) ./...

# It needs gitea, sshd, git-lfs, curl, jq, goreleaser, actionlint, cosign and Node.js 22 or newer; .ci/run installs them.
test-hosts: dist
	npm install --prefix bin/peers --silent --ignore-scripts --no-audit --no-fund --no-update-notifier skills@1.7.4 @sentry/dotagents@1.19.0
	go test -count=1 -tags hosts -run TestHosts ./cmd/skillmoor $(ARGS)

# make test injects a few of each fault; this injects thousands, as in: make faults ARGS=-seed=2
faults:
	go test -count=1 -timeout=0 -v -run TestFault ./cmd/skillmoor -long $(ARGS)

# What a fuzzer finds goes to testdata/fuzz, where make test runs it from then on.
FUZZTIME ?= 30s
fuzz:
	git grep -o '^func Fuzz[A-Za-z]*' -- '*_test.go' | while IFS=': ' read -r file _ name; do \
		go test ./$${file%/*} -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 50x || exit; \
	done

lint: $(LINT)
	go vet -tags hosts ./...
	$(LINT) run

$(LINT):
	GOBIN=$(abspath $(dir $@)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

cross:
	GOOS=windows GOARCH=amd64 $(BUILD) -o bin/windows/skillmoor.exe ./cmd/skillmoor
	GOOS=darwin GOARCH=arm64 $(BUILD) -o bin/darwin/skillmoor ./cmd/skillmoor

# Archives, a .deb and their checksums, in dist/. It needs goreleaser, and publishes nothing.
dist:
	VERSION=$(VERSION) goreleaser release --snapshot --clean

# It needs Node.js 22 or newer.
conformance: build
	go run ./fixtures/conformance -binary bin/skillmoor -tools bin/conformance $(ARGS)

# docs/performance.md lists the options, as in: make bench ARGS='-small ~/src/skills'
bench: build
	go run ./fixtures/bench -binary bin/skillmoor -peers bin/peers $(ARGS)

clean:
	rm -rf bin dist
