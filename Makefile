.PHONY: run generate test slow race compat interop soak lint bench dist

run: ## generate and run the echo server; ARGS='-listen :8000' passes flags
	cd examples/echo && go tool loopgen generate
	go run ./examples/echo $(ARGS)

generate: ## write every committed server again
	go generate ./...
	cd bench && go generate ./...
	cd examples/orders && go generate ./...

# A test that takes many seconds by its nature is named TestName_Slow, and leaves a
# quick case in make test. Plain go test runs both kinds.
test: ## all but the slow tests
	go test -skip '_Slow$$' ./...
	cd examples/orders && go test ./...

# Only the packages that have such a test are linked.
SLOW_PACKAGES = $(sort $(dir $(shell grep -rlE --include='*_test.go' '^func Test.*_Slow' --exclude-dir=bench --exclude-dir=testdata .)))

slow: ## the rest: every scaffold and way to install, floods, long random runs
	go test -timeout 30m -run '_Slow$$' $(SLOW_PACKAGES)

# The packages left out test programs in subprocesses, which the detector does not see.
race:
	go test -timeout 30m -race $$(go list ./... | grep -Ev '/internal/(generate|manual|project)$$')
	cd examples/orders && go test -race ./...

# These two build servers in a subprocess, which Go's test cache cannot see.
compat: ## each release's API, specs and handlers, after the changelog's steps
	go test -count=1 -tags compat ./internal/released

interop: ## against other clients and servers; .ci/run lists the programs needed
	cd bench && PATH="$$PATH:/usr/sbin" go test -count=1 -tags interop ./interop/...

soak: ## Linux, ten minutes; ARGS='-duration 1m -seed 7 -race' changes the run
	cd bench && go run ./soak $(ARGS)

lint: ## needs golangci-lint
	golangci-lint run ./...
	cd bench && golangci-lint run ./...
	cd examples/orders && golangci-lint run ./...

bench: ## Linux, two cores; draws the docs' chart, unless ARGS='-rounds 20 echo' picks flags and suites
	cd bench && go run . $(or $(ARGS),-chart ../docs/performance.svg)

PLATFORMS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 freebsd/amd64 windows/amd64
# Older macOS has only shasum.
SHA256SUM = $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)

# The go command stamps each binary with the commit's tag or pseudo-version, and
# that is the version which its loopgen init requires.
dist: ## release binaries in dist/, from a clean checkout
	rm -rf dist
	@set -e; for platform in $(PLATFORMS); do \
		export CGO_ENABLED=0 GOOS=$${platform%/*} GOARCH=$${platform#*/}; \
		file=dist/loopgen-$$GOOS-$$GOARCH$$(go env GOEXE); \
		go build -trimpath -buildvcs=true -ldflags='-s -w' -o $$file ./cmd/loopgen; \
		version=$$(go version -m $$file | awk '$$1 == "mod" { print $$3 }'); \
		case $$version in *+dirty | [!v]*) \
			rm -rf dist; echo "no module could require version $$version: run make dist in a git clone with nothing uncommitted" >&2; exit 1;; \
		esac; \
		echo $$file $$version; \
	done
	cd dist && $(SHA256SUM) loopgen-* > SHA256SUMS
