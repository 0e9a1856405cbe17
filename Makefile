LINT_VERSION := v2.15.0
LINT := .cache/golangci-lint-$(LINT_VERSION)/golangci-lint
SAMPLE := .cache/sample
BENCH ?= .
PACKAGES ?= ./...
WITH_TEMPORAL := scripts/with-conda temporal temporalio-cli
WITH_SERVERS := scripts/with-postgres scripts/with-mariadb $(WITH_TEMPORAL)
# These are tested under the race detector, and the others without it.
RACE_PACKAGES := ./internal/engine/... ./components/... ./connectors/... ./internal/spill/...

.PHONY: build headless run test fuzz lint bench soak package screenshots docs

build:
	scripts/install-packages build
	go build -o bin/stevedore .

# The same program without the window, for servers.
headless:
	go build -tags headless -o bin/stevedore-headless .

run: build
ifeq ($(DISPLAY)$(WAYLAND_DISPLAY),)
	bin/stevedore demo $(SAMPLE)
else
	bin/stevedore demo --open $(SAMPLE)
endif

test:
	scripts/install-packages test
	go mod download # a test builds another module on this one, with no network
	$(MAKE) lint
	$(WITH_SERVERS) go test -timeout 30m $$(go list ./... | grep -vxF "$$(go list $(RACE_PACKAGES))")
	$(WITH_SERVERS) go test -timeout 30m -race $(RACE_PACKAGES)

# The property tests with a fresh seed, and then each fuzz target. scripts/fuzz describes FUZZTIME, CHECKS and SEED.
fuzz:
	scripts/install-packages test
	$(WITH_SERVERS) scripts/fuzz $(PACKAGES)

lint: $(LINT)
	go vet ./...
	go vet -tags headless . ./app
	go vet -tags probe ./app
	$(LINT) run

bench:
	scripts/install-packages bench
	scripts/with-conda duckdb duckdb-cli $(WITH_SERVERS) go test -p 1 ./tests/bench ./app/e2e -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 60m -v

# A .deb, the headless program and the Windows one, in dist/.
package:
	scripts/package

# The faults and the histories that `make test` tries a few of: 200 of the one, and 1,000 of the other.
# It also repeats on MariaDB the kills at each commit and the restart, and kills the whole night's job at every packet.
# On workers, it copies the 400 tables with eight seeds, and makes 10,000 calls.
soak:
	scripts/install-packages test
	STEVEDORE_SOAK=200 STEVEDORE_HISTORIES=1000 $(WITH_SERVERS) go test ./tests/faults ./tests/workers -run 'Soak|Kill|Restart|MoreCalls' -v -timeout 4h

# Retakes the pictures in docs/images.
screenshots:
	scripts/install-packages screenshots
	$(WITH_TEMPORAL) scripts/with-postgres go test ./app/e2e -run TestScreenshots -count 1 -screenshots $(abspath docs/images)

# Writes the pages that are generated from the Specs and the message catalogue.
docs:
	go test ./tests/manual -update

$(LINT):
	GOBIN=$(abspath $(dir $@)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
