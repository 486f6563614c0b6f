"""Times a workload's native peer, leaving out imports and compilation. Prints the timings as JSON."""

import importlib
import json
import sys
import time


def main(workload: str, repeats: int) -> None:
    run = importlib.import_module(f"bench.{workload}.native").prepare()
    run()
    timings = []
    for _ in range(repeats):
        start = time.perf_counter()
        answer = float(run())
        timings.append({"seconds": time.perf_counter() - start, "answer": answer})
    print(json.dumps(timings))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
