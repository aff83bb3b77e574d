.PHONY: run generate test race interop lint bench

run: ## generate and run the echo server; ARGS='-listen :8000' passes flags
	cd examples/echo && go tool loopgen generate
	go run ./examples/echo $(ARGS)

generate: ## write every committed server again
	go generate ./...
	cd bench && go generate ./...

test:
	go test ./...

race:
	go test -race ./...

# The tests build servers in a subprocess, which Go's test cache cannot see.
interop: ## against other clients and servers; .ci/run lists the programs needed
	cd bench && PATH="$$PATH:/usr/sbin" go test -count=1 -tags interop ./interop/...

lint: ## needs golangci-lint
	golangci-lint run ./...
	cd bench && golangci-lint run ./...

bench: ## Linux, two cores; ARGS='-rounds 20 echo' picks flags and suites
	cd bench && go run . $(ARGS)
