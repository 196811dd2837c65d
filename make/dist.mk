.PHONY: dist test-cross test-install

dist: ## Write archives and checksums into dist/; PLATFORMS='linux/arm64 darwin/arm64' picks others
	GO='$(GO)' LDFLAGS='$(LDFLAGS)' sh scripts/dist.sh '$(VERSION)' $(PLATFORMS)

test-cross: ## Check that the CLI compiles for macOS and Windows
	GOOS=darwin GOARCH=arm64 $(GO) build -o /dev/null ./cmd/starter
	GOOS=windows GOARCH=amd64 $(GO) build -o /dev/null ./cmd/starter

test-install: ## Run `up` from an archive and from `make install`, with their clone deleted
	sh scripts/test-install.sh
