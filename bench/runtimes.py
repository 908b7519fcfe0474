"""The registry of methods that language runtimes fill."""
from .capturing import INCLUDE
from .framework import PROGRAMS, Bench, Table, benchmark, duration, shell


@benchmark
def methods(bench: Bench) -> Table:
    shell(f"g++ -std=c++20 -O2 {PROGRAMS}/methods.cpp -I{INCLUDE} -o methods"
          f" -L{bench.prefix}/lib -Wl,-rpath,{bench.prefix}/lib -lspoor")
    table = Table("A million methods", ["Methods in a table", "Registering one", "Finding one"])
    for size in (1, 1_000_000):
        runs = [map(float, shell(f"./methods {size}").split()) for _ in range(bench.rounds)]
        table.add(f"{size:,}", *(duration(min(seconds)) for seconds in zip(*runs)))
    return table
