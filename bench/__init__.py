"""The benchmarks behind docs/performance.md. Each module here registers some with `@benchmark`."""
