"""Runs a link through the command's JSON. Needs `safelab` on the path."""

import json
import subprocess

LINK = "bandit?preset=two-ray-gap&methods=epoch,no-exploration"


def main() -> None:
    output = subprocess.run(["safelab", "run", LINK, "--json"], check=True, stdout=subprocess.PIPE).stdout
    report = json.loads(output)
    for method, metrics in report["metrics"].items():
        print(f"{method}: regret {metrics['regret']['value']:.0f}")
    print(f"digest {report['digest']}")


if __name__ == "__main__":
    main()
