PREFIX ?= $(HOME)/.local
SYMCONV := target/release/symconv
SHARE := $(DESTDIR)$(PREFIX)/share

.PHONY: build test lint check-outside check-package bench fuzz picture install uninstall

build:
	cargo build --release --locked

test:
	cargo test --locked

lint:
	cargo fmt --check
	cargo check --locked --no-default-features
	cargo clippy --locked --all-targets -- -D warnings
	RUSTDOCFLAGS='-D warnings' cargo doc --locked --no-deps
	cargo fmt --check --manifest-path fuzz/Cargo.toml
	ruff check benches
	ruff format --check benches
	mypy benches/programs
	tsc -p src/reports/html/page
	NODE_PATH=$$(npm root -g) eslint src tests/outside/viewers benches/explorer.mjs eslint.config.cjs

# Needs the producers and viewers that .ci/install-tools installs.
check-outside:
	cargo test --locked --test outside

check-package:
	tests/package.sh

bench: build
	benches/run $(JOBS)

fuzz:
	fuzz/run $(TARGETS)

picture:
	cargo run --locked -- samples/callgrind/callgrind.out.wordfreq -o docs/wordfreq.svg

install: build
	mkdir -p $(DESTDIR)$(PREFIX)/bin $(SHARE)/man/man1 $(SHARE)/bash-completion/completions \
		$(SHARE)/zsh/site-functions $(SHARE)/fish/vendor_completions.d
	install -m 755 $(SYMCONV) $(DESTDIR)$(PREFIX)/bin/symconv
	$(SYMCONV) --man >$(SHARE)/man/man1/symconv.1
	$(SYMCONV) --completions bash >$(SHARE)/bash-completion/completions/symconv
	$(SYMCONV) --completions zsh >$(SHARE)/zsh/site-functions/_symconv
	$(SYMCONV) --completions fish >$(SHARE)/fish/vendor_completions.d/symconv.fish

uninstall:
	rm -f $(DESTDIR)$(PREFIX)/bin/symconv $(SHARE)/man/man1/symconv.1 \
		$(SHARE)/bash-completion/completions/symconv $(SHARE)/zsh/site-functions/_symconv \
		$(SHARE)/fish/vendor_completions.d/symconv.fish
